package dataflow

var ObeySignals = obeySignals
