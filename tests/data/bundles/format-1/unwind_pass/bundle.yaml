format: 1
case: 'unwind_fp_leaf'
judge: 'unwind_fp_leaf'
sightline: '0.1.0+a976dfe'
kernel: '6.12.122+deb12-arm64'
board: 'linux,dummy-virt'
cpus: 0,1
profile: 'generic (built in; no profile matches this board)'
command: 'run --only etm_calls,spe_switches,unwind_fp_leaf --keep-all --to=stdout --to=tcp://10.0.2.100:33663'
run: 'df318701'
recordings: 2
verdict:
  outcome: pass
  notes:
    - text: 'cpu0 sampled with cycles'
  measured:
    - name: 'trace_bytes'
      value: 7920
    - name: 'leaf_samples'
      value: 60
    - name: 'peak_rss_kib'
      value: 1668
    - name: 'peak_kib'
      value: 1732
    - name: 'time_ms'
      value: 431
complete: true
