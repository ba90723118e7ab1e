format: 1
case: 'spe_memory'
judge: 'spe_memory'
sightline: '0.1.0+a976dfe'
kernel: '6.12.122+deb12-arm64'
board: 'linux,dummy-virt'
cpus: 0,1
profile: 'generic (built in; no profile matches this board)'
command: 'run --only spe_memory --to=stdout --to=tcp://10.0.2.100:40433'
run: 'c45c2d97'
recordings: 1
verdict:
  outcome: fail
  judged: true
  stage: compare
  cause: 'the sample at touch_load_cell+0x0 has an address that it never touches'
  wanted: 'offset 8 of one of 4096 64-byte cells from 0xffffb0f87000'
  found: '0xffffb0f950d0'
  measured:
    - name: 'trace_bytes'
      value: 21946
    - name: 'peak_rss_kib'
      value: 2168
    - name: 'peak_kib'
      value: 2360
    - name: 'time_ms'
      value: 355
complete: true
