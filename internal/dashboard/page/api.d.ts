// The bodies of the REST API. Written by go test ./internal/dashboard -update.

export interface Accumulated {
  name: string;
  value: string;
}

export interface Call {
  subtask: number;
  duration_ms: number;
}

export interface ChainLoad extends Shares {
  name: string;
  operators: number[];
  parallelism: number;
  running: number;
  finished: number;
  busiest: number;
  most_busy: number;
  watermark?: string;
}

export interface Checkpoint {
  number: number;
  status: string;
  started: string;
  duration_ms: number;
  size: number;
  savepoint?: string;
  error?: string;
  awaited?: string;
}

export interface Exchange {
  from: number;
  to: number;
  partitioning: string;
  blocking?: boolean;
  feedback?: boolean;
  records: number;
  rate: number;
  hot_key?: HotKey;
}

export interface Failure {
  time: string;
  cause: string;
  reaction: string;
  root?: boolean;
}

export interface Finding {
  kind: string;
  text: string;
  advice?: string;
  operator?: number;
}

export interface Frame {
  function: string;
  depth: number;
  value: number;
  self: number;
}

export interface Gauge {
  name: string;
  subtask: number;
  value: number;
}

export interface Histogram {
  bounds: number[];
  counts: number[];
  sum: number;
}

export interface HotKey {
  key: string;
  share: number;
}

export interface Job extends Summary, Progress {
  error?: string;
  misuse?: boolean;
  checkpoint_dir?: string;
  savepoint?: string;
  wants_input?: boolean;
  command?: string[];
  diagnosis?: Finding[];
}

export interface Jobs {
  jobs: Summary[];
}

export interface LogLine {
  time: string;
  level: string;
  from: string;
  operator?: string;
  subtask?: string;
  message: string;
  fields?: Record<string, string>;
}

export interface Operator {
  name: string;
  site: string;
  chain: number;
  source?: boolean;
  records_in: number;
  records_out: number;
  records_in_by_subtask: number[];
  rate_in: number;
  rate_out: number;
  busy_ms: number;
  idle_ms: number;
  back_pressured_ms: number;
  own_ms: number;
  load: number;
  skew?: Skew;
  backlog?: number;
  call?: Call;
  counters?: Record<string, number>;
  gauges?: Gauge[];
  histograms?: Record<string, Histogram>;
}

export interface Overview {
  taskmanagers: number;
  "slots-total": number;
  "slots-available": number;
  "jobs-running": number;
  "jobs-finished": number;
  "jobs-cancelled": number;
  "jobs-failed": number;
  address: string;
  platform: string;
  protocol: string;
  pid: number;
  "max-upload": number;
  jobmanagers?: string[];
  waiting?: string;
  builtins?: string[];
  embedded?: boolean;
}

export interface Problem {
  errors: string[];
}

export interface Profile {
  unit: string;
  total: number;
  frames: Frame[];
}

export interface Progress {
  duration_ms: number;
  streaming: boolean;
  unbounded: boolean;
  waiting?: string;
  progress: number;
  records_read: number;
  records_written: number;
  counters?: Record<string, number>;
  spilled_bytes: number;
  round?: number;
  rounds?: number;
  watermark_held_by?: string;
  watermark_held_ms?: number;
  watermark?: string;
  watermark_reached?: string;
  resumed_from?: string;
  checkpoints: number;
  failed_checkpoints: number;
  checkpoint_history?: Checkpoint[];
  failures?: Failure[];
  restarts: number;
  retries: number;
  speculated: number;
  given: number;
  stopped?: boolean;
  drained?: boolean;
  already_finished?: boolean;
  slots: number;
  workers?: Worker[];
  set_aside?: string[];
  locality?: Record<string, number>;
  local_bytes: number;
  remote_bytes: number;
  operators?: Operator[];
  chains?: ChainLoad[];
  exchanges?: Exchange[];
  tasks?: Task[];
  timeline?: Span[];
  accumulated?: Accumulated[];
}

export interface Savepoint {
  location?: string;
}

export interface Session {
  pass: string;
  expires: string;
}

export interface Shares {
  busy: number;
  back_pressured: number;
}

export interface Skew {
  subtask: number;
  share: number;
}

export interface Span {
  chain: number;
  subtask: number;
  round?: number;
  attempt?: number;
  taskmanager: string;
  status: string;
  start_ms: number;
  duration_ms: number;
}

export interface Stop {
  "target-directory"?: string;
  drain?: boolean;
}

export interface Submission {
  builtin?: string;
  binaries?: string[];
  args?: string[];
  folder?: string;
  settings?: Record<string, string>;
  files?: Record<string, string>;
  attached?: boolean;
}

export interface Summary {
  id: string;
  name: string;
  status: string;
  parallelism: number;
  submitted: string;
  ended?: string;
  headline?: string;
}

export interface Task extends Shares {
  chain: number;
  name: string;
  subtask: number;
  round: number;
  attempt: number;
  speculative?: boolean;
  status: string;
  taskmanager: string;
  host: string;
  locality: string;
  local_bytes: number;
  remote_bytes: number;
  records: number;
  rate: number;
  duration_ms: number;
  watermark?: string;
  backlog?: number;
}

export interface TaskManager {
  id: string;
  host: string;
  rack: string;
  labels?: Record<string, string>;
  address: string;
  platform: string;
  slotsNumber: number;
  freeSlots: number;
  memory: number;
  pid: number;
}

export interface TaskManagers {
  taskmanagers: TaskManager[];
  workers?: Worker[];
}

export interface Worker {
  job?: string;
  taskmanager: string;
  slots: number;
  memory_used: number;
  memory_limit: number;
  silent_ms: number;
}
