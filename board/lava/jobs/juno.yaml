# SPDX-License-Identifier: MIT
# Sightline as process 1 on Arm's Juno, from U-Boot over TFTP. Set the three URLs.
device_type: juno
job_name: sightline on juno
visibility: public
priority: medium
timeouts:
  job: {minutes: 30}
  action: {minutes: 10}
  connection: {minutes: 10}
context:
  # LAVA expects the prompt "juno#". Upstream's U-Boot needs this:
  # bootloader_prompt: "VExpress64#"
  # LAVA's own addresses leave the kernel 47 MiB, and Debian's Linux 7.3 takes 50.
  booti_dtb_addr: "0x88000000"
  booti_ramdisk_addr: "0x89000000"
  extra_kernel_args: earlycon=pl011,0x7ff80000 sightline.format=lava sightline.to=kmsg sightline.end=wait
actions:
  - deploy:
      to: tftp
      kernel:
        url: https://example.com/sightline/juno/Image
        type: image
      ramdisk:
        # LAVA adds U-Boot's header only to a ramdisk that it repacks, so ours has one already.
        url: https://example.com/sightline/juno/ramdisk.img
        header: u-boot
        compression: gz
        install_overlay: false
        install_modules: false
      dtb:
        url: https://example.com/sightline/juno/board.dtb
  - boot:
      method: u-boot
      commands: ramdisk
  - test:
      timeout: {minutes: 20}
      monitors:
        - name: sightline
          start: "#= begin ;"
          end: "#= end ;"
          pattern: '#= (?P<result>pass|fail|skip) (?P<test_case_id>\w+) (?P<measurement>-?\d+(?:\.\d+)?) (?P<units>[\w/%]+) ;'
        # A monitor that hears nothing stops and lets the job pass, but one that never starts fails it.
        - {name: complete, start: "#= done ;", end: "#= bye ;", pattern: "(?!)"}
