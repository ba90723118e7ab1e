setup:
  asked:
    source: spe
    scope: thread
    levels: user
    steady: true
  cpus: 0
  tid: 147
  data_size: 32768
  aux_size: 131072
  context: true
  period: 23552
  midr: 1091555380
workload:
  deeds:
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
    - routine: pure_loop
      pid: 146
      tid: 147
      cpu: 0
      count: 4140
    - routine: marker
      worker: 1
      pid: 146
      tid: 148
      cpu: 0
      count: 66499
  hired: 2
  alive: 2
  marks:
    traced_start: 0x10ba200
    traced_end: 0x10bd6cc
    marker: 0x10ba204
    marker_end: 0x10ba288
    pure_loop: 0x10ba28c
    copy: 0x10ba2a4
    copy_end: 0x10ba2ec
    touch: 0x10ba2f0
    touch_load_cell: 0x10ba308
    touch_load_field: 0x10ba31c
    touch_store_cell: 0x10ba310
    touch_store_field: 0x10ba320
    touch_end: 0x10ba330
    calls: 0x10ba330
    calls_end: 0x10ba354
    calls_middle: 0x10ba358
    calls_inner: 0x10ba378
    calls_resume: 0x10ba390
    walk: 0x10ba398
    walk_pads: 0x10ba400
    unrolled: 0x10bc400
    unwind_bare: 0x10bd6d0
    unwind_framed: 0x10bd6d8
    unwind_deep: 0x10bd6e0
    unwind_deep_return: 0x10bd6fc
    unwind_entry_return: 0x10bd718
    unwind_main: 0x10bd728
    unwind_main_return: 0x10bd73c
    unwind_parent: 0x10bd74c
    unwind_parent_return: 0x10bd760
    unwind_end: 0x10bd770
    bare_leaf: 0x10bd770
    bare_leaf_end: 0x10bd78c
    framed_leaf: 0x10bd78c
    framed_leaf_live: 0x10bd79c
    framed_leaf_dead: 0x10bd7a8
    framed_leaf_end: 0x10bd7b4
complete: true
