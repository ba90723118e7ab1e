# yaml-language-server: $schema=profile.schema.json
# Arm's Fixed Virtual Platform, Base RevC (Linux: arm/fvp-base-revc.dts).
# That tree leaves ETE and TRBE disabled, and the model's parameters decide on trace and
# SPE, so nothing is expected. With them on, add: expect: {etm_cpus: all, sinks: [trbe], spe: true}
# Derived from documents, not measured. "sightline tune" measures your board.
board: fvp
compatible: "arm,fvp-base-revc"
budget:
  # A model runs far slower than silicon.
  case_timeout: 5min
  run_timeout: 2h
