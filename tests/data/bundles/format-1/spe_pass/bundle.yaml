format: 1
case: 'spe_switches'
judge: 'spe_switches'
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
      value: 678
    - name: 'samples'
      value: 23
    - name: 'peak_rss_kib'
      value: 1664
    - name: 'peak_kib'
      value: 1884
    - name: 'time_ms'
      value: 324
complete: true
