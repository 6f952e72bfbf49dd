package kernels

const hasAssembly = true
