format: 1
case: 'etm_calls'
judge: 'etm_calls'
sightline: '0.1.0+a976dfe'
kernel: '6.12.122+deb12-arm64'
board: 'linux,dummy-virt'
cpus: 0,1
profile: 'generic (built in; no profile matches this board)'
command: 'run --only etm_calls,spe_switches,unwind_fp_leaf --keep-all --to=stdout --to=tcp://10.0.2.100:33663'
run: 'df318701'
recordings: 1
verdict:
  outcome: pass
  measured:
    - name: 'trace_bytes'
      value: 464
    - name: 'instructions'
      value: 358
    - name: 'system_calls'
      value: 8
    - name: 'peak_rss_kib'
      value: 1828
    - name: 'peak_kib'
      value: 3044
    - name: 'time_ms'
      value: 346
complete: true
