# The nearest of 159,624 words to each of 10,000 misspelt ones, as a cluster scales up and out.
# From this folder: sluice peel run . quick && sluice peel report . quick
version: 1
name: levenshtein

variables:
  rows: 159_624
  words: 10_000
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
  spelling: {generate: levenshtein, rows: "${rows}", seed: 1, name: spelling}

experiments:
  levenshtein:
    system: sluice
    job: levenshtein --dictionary ${data.spelling}/dictionary.txt --input ${data.spelling}/words.txt --output ${output}
    records: ${words}
    check: {keys: 1}

suites:
  quick:
    experiments: [levenshtein]
    variables: {window: 3s}
    cross: {workers: [1, 2], slots: [1, 2]}
  full:
    experiments: [levenshtein]
    cross: {workers: [1, 2, 4], slots: [1, 2, 4, 8]}
    repetitions: 5

meters:
  # A model gives estimates. Put in your machine's watts, or a real meter in its place.
  machine: {kind: model, idle-watts: 40, peak-watts: 120}

# A short job is repeated until it has been metered for a whole window.
power:
  window: ${window}
  interval: 200ms
