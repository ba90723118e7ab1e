format: 1
case: 'etm_threads_10'
judge: 'etm_threads'
sightline: '0.1.0+a976dfe'
kernel: '6.12.122+deb12-arm64'
board: 'linux,dummy-virt'
cpus: 0
profile: 'generic (built in; no profile matches this board)'
command: 'run --only etm_threads_10 --to=stdout --to=tcp://10.0.2.100:34833'
run: 'd7c8e9b5'
recordings: 1
verdict:
  outcome: fail
  judged: true
  stage: compare
  cause: 'thread 3 (TID 130) on cpu0 ran another path than its trace shows, and no loss was flagged'
  wanted: '19 instructions, with marker+0x58 after the first 13'
  found: '20 instructions, with marker+0x54 there'
  measured:
    - name: 'trace_bytes'
      value: 162
    - name: 'peak_rss_kib'
      value: 1880
    - name: 'peak_kib'
      value: 2324
    - name: 'time_ms'
      value: 229
complete: true
