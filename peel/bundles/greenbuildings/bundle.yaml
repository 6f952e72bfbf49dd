# Five-minute summaries of 7.2 million sensor readings, as a cluster scales up and out.
# From this folder: sluice peel run . quick && sluice peel report . quick
version: 1
name: greenbuildings

variables:
  rows: 7_200_000
  window: 10s

systems:
  # A TaskManager for each worker, pinned to a core for each slot. They are on this machine until hosts names a group.
  sluice:
    kind: sluice
    lifespan: experiment
    workers: ${workers}
    slots: ${slots}
    memory: 50%

data:
  readings: {generate: greenbuildings, rows: "${rows}", seed: 1, name: readings.csv}

experiments:
  greenbuildings:
    system: sluice
    job: greenbuildings --input ${data.readings} --output ${output}
    records: ${rows}
    check: {keys: 2}

suites:
  quick:
    experiments: [greenbuildings]
    variables: {rows: 2_000_000, window: 3s}
    cross: {workers: [1, 2], slots: [1, 2]}
  full:
    experiments: [greenbuildings]
    cross: {workers: [1, 2, 4], slots: [1, 2, 4, 8]}
    repetitions: 5

meters:
  # A model gives estimates. Put in your machine's watts, or a real meter in its place.
  machine: {kind: model, idle-watts: 40, peak-watts: 120}

# A short job is repeated until it has been metered for a whole window.
power:
  window: ${window}
  interval: 200ms
