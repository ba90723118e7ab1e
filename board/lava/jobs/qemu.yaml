# SPDX-License-Identifier: MIT
# Sightline as process 1 under QEMU. Set the two URLs.
device_type: qemu
job_name: sightline on qemu
visibility: public
priority: medium
timeouts:
  job: {minutes: 30}
  action: {minutes: 10}
  connection: {minutes: 10}
context:
  arch: arm64
  netdevice: user,restrict=on
  extra_options: [-no-reboot, -global virtio-net-pci.romfile=]
actions:
  - deploy:
      to: tmpfs
      images:
        kernel:
          url: https://example.com/sightline/Image
          image_arg: -kernel {kernel} -append "console=ttyAMA0 sightline.format=lava sightline.to=kmsg sightline.end=wait"
        initrd:
          url: https://example.com/sightline/initramfs.cpio.gz
          image_arg: -initrd {initrd}
  - boot:
      method: qemu
      media: tmpfs
  - test:
      timeout: {minutes: 20}
      monitors:
        - name: sightline
          start: "#= begin ;"
          end: "#= end ;"
          pattern: '#= (?P<result>pass|fail|skip) (?P<test_case_id>\w+) (?P<measurement>-?\d+(?:\.\d+)?) (?P<units>[\w/%]+) ;'
        # A monitor that hears nothing stops and lets the job pass, but one that never starts fails it.
        - {name: complete, start: "#= done ;", end: "#= bye ;", pattern: "(?!)"}
