format: 1
case: 'etm_threads_2'
judge: 'etm_threads'
sightline: '0.1.0+a976dfe'
kernel: '6.12.122+deb12-arm64'
board: 'linux,dummy-virt'
cpus: 0,1
profile: 'generic (built in; no profile matches this board)'
command: 'run --only etm_threads_2 --to=stdout --to=tcp://10.0.2.100:44735'
run: 'd3c129a3'
recordings: 1
verdict:
  outcome: fail
  stage: run
  cause: 'the kernel logged a warning or an oops during the case'
  dmesg:
    - text: 'WARNING: CPU: 1 PID: 142 at drivers/hwtracing/coresight/coresight-tmc-etr.c:1750 tmc_disable_etr_si'
    - text: 'pc : tmc_disable_etr_sink+0x128/0x150 [coresight_tmc]'
    - text: ' tmc_disable_etr_sink+0x128/0x150 [coresight_tmc]'
    - text: ' coresight_disable_path_from+0x90/0x150 [coresight]'
    - text: ' coresight_disable_path+0x1c/0x30 [coresight]'
    - text: ' etm_event_stop+0x138/0x1a8 [coresight]'
    - text: ' etm_event_del+0x1c/0x30 [coresight]'
    - text: ' event_sched_out+0xac/0x188'
  measured:
    - name: 'trace_bytes'
      value: 80
    - name: 'threads'
      value: 2
    - name: 'waves'
      value: 1
    - name: 'instructions'
      value: 35
    - name: 'peak_rss_kib'
      value: 1832
    - name: 'peak_kib'
      value: 3240
    - name: 'time_ms'
      value: 494
complete: true
