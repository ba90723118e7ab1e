# SPDX-License-Identifier: MIT
# Sightline as process 1 on the DragonBoard 410c, by `fastboot boot`. Set the URL.
# The kernel's command line is inside boot.img, and must hold
#     sightline.format=lava sightline.to=kmsg sightline.end=wait
device_type: dragonboard-410c
job_name: sightline on dragonboard-410c
visibility: public
priority: medium
timeouts:
  job: {minutes: 30}
  action: {minutes: 10}
  connection: {minutes: 10}
actions:
  - deploy:
      to: fastboot
      images:
        boot:
          url: https://example.com/sightline/dragonboard-410c/boot.img
  - boot:
      method: fastboot
  - test:
      timeout: {minutes: 20}
      monitors:
        - name: sightline
          start: "#= begin ;"
          end: "#= end ;"
          pattern: '#= (?P<result>pass|fail|skip) (?P<test_case_id>\w+) (?P<measurement>-?\d+(?:\.\d+)?) (?P<units>[\w/%]+) ;'
        # A monitor that hears nothing stops and lets the job pass, but one that never starts fails it.
        - {name: complete, start: "#= done ;", end: "#= bye ;", pattern: "(?!)"}
