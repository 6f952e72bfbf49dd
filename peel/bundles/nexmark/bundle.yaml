# Nexmark's queries over 50 million generated events, as a cluster scales up and out. The rows are discarded.
# From this folder: sluice peel run . quick && sluice peel report . quick
version: 1
name: nexmark

variables:
  rows: 50_000_000
  window: 10s

systems:
  # A TaskManager for each worker, pinned to a core for each slot. They are on this machine until hosts names a group.
  sluice:
    kind: sluice
    lifespan: experiment
    workers: ${workers}
    slots: ${slots}
    memory: 50%

experiments:
  nexmark:
    system: sluice
    job: >-
      --mode streaming --checkpoint-dir ${scratch} --checkpoint-interval 1s
      nexmark --query ${query} --events ${rows} --discard
    records: ${rows}

suites:
  quick:
    experiments: [nexmark]
    variables: {rows: 2_000_000, window: 3s}
    cross: {query: [q1, q5], workers: [1, 2], slots: [1, 2]}
  full:
    experiments: [nexmark]
    cross: {query: [q0, q1, q2, q3, q4, q5, q6, q7, q8], workers: [1, 2, 4], slots: [1, 2, 4, 8]}
    repetitions: 5

meters:
  # A model gives estimates. Put in your machine's watts, or a real meter in its place.
  machine: {kind: model, idle-watts: 40, peak-watts: 120}

# A short job is repeated until it has been metered for a whole window.
power:
  window: ${window}
  interval: 200ms
