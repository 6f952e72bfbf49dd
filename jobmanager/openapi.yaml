openapi: 3.1.0
info:
  title: Sluice JobManager
  version: "1"
  description: |
    The REST API of a Sluice cluster. Every path is served under /v1 and, as in Flink, with no prefix.

    Every request but the two probes needs the cluster's token, or a Session's pass. One that would change anything
    gets 403 if a browser says that it comes from another origin. Connections to a loopback address are plain HTTP. All others are TLS, with
    the certificate that the JobManager writes to certificate.pem in its folder.

    A request's JSON may have up to 1 MiB, and no unknown field. An answer may gain fields within a version.
    An unknown path or method gets 404 or 405, with a Problem as any other refusal has.

    A JobManager that stands by answers /leader, /metrics, /session and the probes, and every other path with 503 and a Problem that names the leader.
servers:
  - url: "{scheme}://{address}/v1"
    variables:
      scheme: {default: http, enum: [http, https]}
      address: {default: "127.0.0.1:7470"}
security:
  - token: []

paths:
  /openapi.yaml:
    get:
      operationId: describeAPI
      summary: This description
      responses:
        "200":
          description: The description.
          content: {application/yaml: {}}
        "401": {$ref: "#/components/responses/NoToken"}

  /overview:
    get:
      operationId: getOverview
      summary: The cluster in figures
      responses:
        "200":
          description: The figures.
          content: {application/json: {schema: {$ref: "#/components/schemas/Overview"}}}
        "401": {$ref: "#/components/responses/NoToken"}

  /leader:
    get:
      operationId: getLeadership
      summary: Whether this JobManager leads, and which others there are
      responses:
        "200":
          description: What it knows.
          content: {application/json: {schema: {$ref: "#/components/schemas/Leadership"}}}
        "401": {$ref: "#/components/responses/NoToken"}

  /healthz:
    get:
      operationId: probeHealth
      summary: Whether the process answers
      description: A TaskManager has this route, /readyz and /metrics on its data port.
      security: []
      responses:
        "200": {description: It does.}

  /readyz:
    get:
      operationId: probeReadiness
      summary: Whether this JobManager leads, or this TaskManager has joined one
      security: []
      responses:
        "200": {description: It does.}
        "503":
          description: It does not.
          content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}

  /metrics:
    get:
      operationId: getMetrics
      summary: The figures of this process, the cluster and its jobs, for Prometheus
      responses:
        "200":
          description: The metrics.
          content: {text/plain: {}}
        "401": {$ref: "#/components/responses/NoToken"}

  /targets:
    get:
      operationId: listTargets
      summary: The live TaskManagers, for Prometheus's http_sd_configs
      responses:
        "200":
          description: A group for each.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Targets"}}}}
        "401": {$ref: "#/components/responses/NoToken"}

  /session:
    post:
      operationId: signIn
      summary: Exchange the token, or the ticket in a dashboard's link, for a pass
      responses:
        "200":
          description: The pass.
          content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}
        "401": {$ref: "#/components/responses/NoToken"}

  /cluster:
    delete:
      operationId: endCluster
      summary: End a cluster on YARN
      description: Jobs that have not ended are abandoned, so stop or cancel them first.
      responses:
        "204": {description: The cluster is ending.}
        "401": {$ref: "#/components/responses/NoToken"}
        "409":
          description: The cluster is not on YARN.
          content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}

  /taskmanagers:
    get:
      operationId: listTaskManagers
      summary: The live TaskManagers
      responses:
        "200":
          description: The list.
          content: {application/json: {schema: {$ref: "#/components/schemas/TaskManagers"}}}
        "401": {$ref: "#/components/responses/NoToken"}

  /files/{hash}:
    parameters:
      - name: hash
        in: path
        required: true
        description: The SHA-256 of the file's content, in lower-case hexadecimal.
        schema: {type: string, pattern: "^[0-9a-f]{64}$"}
    get:
      operationId: downloadFile
      summary: Download a binary or shipped file
      description: HEAD on this path tells whether a file needs uploading.
      responses:
        "200":
          description: The file.
          content: {application/octet-stream: {}}
        "401": {$ref: "#/components/responses/NoToken"}
        "404":
          description: No such file has been uploaded.
          content: &problem {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}
    put:
      operationId: uploadFile
      summary: Upload a binary or a file to ship
      description: A file that no live job uses may be removed once nothing has asked for it for seven days.
      requestBody:
        required: true
        content: {application/octet-stream: {}}
      responses:
        "204": {description: The file is stored.}
        "400": {description: "The hash is malformed, or is not that of the content.", content: *problem}
        "401": {$ref: "#/components/responses/NoToken"}
        "413": {description: The file is larger than the overview's max-upload., content: *problem}
        "500": {description: The file could not be stored., content: *problem}

  /jobs:
    get:
      operationId: listJobs
      summary: The jobs that have not ended, and the latest 500 that have
      responses: &listed
        "200":
          description: The list.
          content: {application/json: {schema: {$ref: "#/components/schemas/Jobs"}}}
        "401": {$ref: "#/components/responses/NoToken"}
    post:
      operationId: submitJob
      summary: Submit a job
      description: |
        Answers once the job's program has built its plan or failed to, or the job waits for a first TaskManager.
        Unless the job is attached, it also waits until the input has been listed and the sinks have begun.
        The headers come at once, with the job's path in `Location`.
        A job that refuses its own arguments or input is answered with 200 and the status FAILED.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Submission"}}}
      responses:
        "200": {$ref: "#/components/responses/JobWithoutTasks"}
        "400": {description: "The JSON, a setting, the built-in's name, the folder or a shipped file is wrong.", content: *problem}
        "401": {$ref: "#/components/responses/NoToken"}
        "413": {$ref: "#/components/responses/TooMuchJSON"}
        "422":
          description: A binary has not been uploaded, is no Sluice job, has another protocol version, or does not fit the nodes.
          content: *problem
        "429": {description: "The cluster has 1,000 jobs that have not ended.", content: *problem}
        "500": {description: The job's record could not be stored., content: *problem}

  /jobs/overview:
    get:
      operationId: listJobsAsInFlink
      summary: The same as GET /jobs
      description: With the parameter `tasks`, it is GET /jobs/{job} for a job of this name.
      responses: *listed

  /jobs/{job}:
    parameters: &job [{$ref: "#/components/parameters/Job"}]
    get:
      operationId: getJob
      summary: How a job is doing, or how it ended
      parameters:
        - name: tasks
          in: query
          description: Whether to list the tasks.
          schema: {type: boolean, default: true}
        - name: wait
          in: query
          description: Answer only once the job has ended or wants input, or this long has passed, as in 500ms or 30s. At most a minute is waited.
          schema: {type: string, default: 0s}
      responses:
        "200":
          description: The job.
          content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
        "400": {$ref: "#/components/responses/BadParameter"}
        "401": {$ref: "#/components/responses/NoToken"}
        "404": {$ref: "#/components/responses/NoJob"}
        "409": {$ref: "#/components/responses/Ambiguous"}
    patch:
      operationId: cancelJob
      summary: End a job at once, without a checkpoint
      description: Answers once the job has ended.
      parameters:
        - name: mode
          in: query
          description: Accepted as in Flink.
          schema: {type: string, enum: [cancel], default: cancel}
      responses:
        "200": {$ref: "#/components/responses/JobWithoutTasks"}
        "400": {$ref: "#/components/responses/BadParameter"}
        "401": {$ref: "#/components/responses/NoToken"}
        "404": {$ref: "#/components/responses/NoJob"}
        "409": {$ref: "#/components/responses/Ended"}

  /jobs/{job}/plan:
    parameters: *job
    get:
      operationId: getPlan
      summary: The plan of a job that has not ended
      responses:
        "200":
          description: The plan, as sluice plan --json prints it.
          content:
            application/json:
              schema:
                type: object
                required: [plan]
                properties:
                  plan: {$ref: "#/components/schemas/Plan"}
        "401": {$ref: "#/components/responses/NoToken"}
        "404": {$ref: "#/components/responses/NoJob"}
        "409": {$ref: "#/components/responses/Ended"}

  /jobs/{job}/logs:
    parameters: *job
    get:
      operationId: getLogs
      summary: What the JobManager and the job's processes have logged
      parameters:
        - $ref: "#/components/parameters/Follow"
        - $ref: "#/components/parameters/Offset"
        - $ref: "#/components/parameters/Tail"
        - name: operator
          in: query
          description: Only the lines of operators of this name.
          schema: {type: string}
        - name: subtask
          in: query
          description: Only the lines of subtasks of this number.
          schema: {type: integer, minimum: 0}
      responses:
        "200":
          description: One value a line. A line that a crash cut short is no JSON.
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/LogLine"}}}
        "400": {$ref: "#/components/responses/BadParameter"}
        "401": {$ref: "#/components/responses/NoToken"}
        "404": {$ref: "#/components/responses/NoJob"}
        "409": {$ref: "#/components/responses/Ambiguous"}

  /jobs/{job}/profile:
    parameters: *job
    get:
      operationId: getProfile
      summary: Take a profile of one of the job's workers
      parameters:
        - name: taskmanager
          in: query
          description: The id of the worker's TaskManager. The default is the first.
          schema: {type: string}
        - name: kind
          in: query
          description: What to count.
          schema: {type: string, enum: [cpu, heap, goroutine], default: cpu}
        - name: seconds
          in: query
          description: How long a CPU profile runs.
          schema: {type: integer, minimum: 1, maximum: 60, default: 5}
        - name: format
          in: query
          description: A tree of calls, or the file that go tool pprof reads.
          schema: {type: string, enum: [json, pprof], default: json}
      responses:
        "200":
          description: The profile.
          content: {application/json: {schema: {$ref: "#/components/schemas/Profile"}}, application/octet-stream: {}}
        "400": {$ref: "#/components/responses/BadParameter"}
        "401": {$ref: "#/components/responses/NoToken"}
        "404": {description: "The cluster has no such job, or the job no worker there.", content: *problem}
        "409": {description: "The job or its worker has ended, or a CPU profile of that worker is being taken.", content: *problem}

  /jobs/{job}/stdout:
    parameters: *job
    get:
      operationId: getStdout
      summary: The results that the job has written to standard output
      parameters:
        - $ref: "#/components/parameters/Follow"
        - $ref: "#/components/parameters/Offset"
        - $ref: "#/components/parameters/Tail"
      responses:
        "200":
          description: The bytes.
          content: {application/octet-stream: {}}
        "400": {$ref: "#/components/responses/BadParameter"}
        "401": {$ref: "#/components/responses/NoToken"}
        "404": {$ref: "#/components/responses/NoJob"}
        "409": {$ref: "#/components/responses/Ambiguous"}

  /jobs/{job}/collected:
    parameters: *job
    get:
      operationId: getCollected
      summary: What the job has committed to values.Collect
      parameters:
        - $ref: "#/components/parameters/Follow"
        - $ref: "#/components/parameters/Offset"
        - $ref: "#/components/parameters/Tail"
      responses:
        "200":
          description: One commit a line. Pass over lines that are empty or no JSON. A piece may come again after a failure.
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/Collected"}}}
        "400": {$ref: "#/components/responses/BadParameter"}
        "401": {$ref: "#/components/responses/NoToken"}
        "404": {$ref: "#/components/responses/NoJob"}
        "409": {$ref: "#/components/responses/Ambiguous"}

  /jobs/{job}/stdin:
    parameters: *job
    post:
      operationId: supplyStdin
      summary: Give an attached job the whole of its standard input
      description: The request must begin within 30 seconds of wants_input being set. The end of its body is the end of input.
      requestBody:
        content: {application/octet-stream: {}}
      responses:
        "204": {description: The job has taken all of it.}
        "401": {$ref: "#/components/responses/NoToken"}
        "404": {$ref: "#/components/responses/NoJob"}
        "409": {description: "The job has its input already or ended before taking it all, or the name could be several jobs.", content: *problem}

  /jobs/{job}/savepoints:
    parameters: *job
    post:
      operationId: takeSavepoint
      summary: Write a savepoint of a streaming job, which goes on
      description: Answers once it is written.
      requestBody: &stop
        content: {application/json: {schema: {$ref: "#/components/schemas/Stop"}}}
      responses:
        "200": &saved
          description: Where the savepoint is.
          content: {application/json: {schema: {$ref: "#/components/schemas/Savepoint"}}}
        "400": {description: "The JSON is wrong, or has drain set.", content: *problem}
        "401": {$ref: "#/components/responses/NoToken"}
        "404": {$ref: "#/components/responses/NoJob"}
        "409": {$ref: "#/components/responses/NoCheckpoint"}
        "413": {$ref: "#/components/responses/TooMuchJSON"}

  /jobs/{job}/stop:
    parameters: *job
    post:
      operationId: stopJob
      summary: End a streaming job with a checkpoint, and a savepoint if there is a folder for one
      description: Answers once the job has ended. It is then FINISHED, with stopped or drained set.
      requestBody: *stop
      responses:
        "200": *saved
        "400": {description: The JSON is wrong., content: *problem}
        "401": {$ref: "#/components/responses/NoToken"}
        "404": {$ref: "#/components/responses/NoJob"}
        "409": {$ref: "#/components/responses/NoCheckpoint"}
        "413": {$ref: "#/components/responses/TooMuchJSON"}

  /jobs/{job}/rescaling:
    parameters: *job
    patch:
      operationId: rescaleJob
      summary: Have a streaming job go on from a checkpoint with another parallelism
      description: The job keeps its id. Answers once it has built its new plan.
      parameters:
        - name: parallelism
          in: query
          required: true
          description: The new parallelism.
          schema: {type: integer, minimum: 1, maximum: 32768}
      responses:
        "200": {$ref: "#/components/responses/JobWithoutTasks"}
        "400": {$ref: "#/components/responses/BadParameter"}
        "401": {$ref: "#/components/responses/NoToken"}
        "404": {$ref: "#/components/responses/NoJob"}
        "409":
          description: The job has ended, is a batch job, has no checkpoint-dir or would lack slots; or the checkpoint failed, or the name could be several jobs.
          content: *problem

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: The cluster's token, which commands take from --token-file, SLUICE_TOKEN or the user's own file.

  parameters:
    Job:
      name: job
      in: path
      required: true
      description: A job's id, at least four digits from its start, or a name. A name means the one job of that name that has not ended, or else the latest.
      schema: {type: string}
    Follow:
      name: follow
      in: query
      description: Go on answering until the job ends. An answer that is cut short ends with a broken connection.
      schema: {type: boolean, default: false}
    Offset:
      name: offset
      in: query
      description: How many bytes of the answer to leave out, as after a broken connection.
      schema: {type: integer, minimum: 0, default: 0}
    Tail:
      name: tail
      in: query
      description: Take only so many bytes from the end of what there is, before any filter. The first line may then be a part of one.
      schema: {type: integer, minimum: 0}

  responses:
    JobWithoutTasks:
      description: The job, without its tasks.
      content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
    BadParameter: {description: A parameter's value is wrong., content: *problem}
    NoToken: {description: The token is missing or wrong., content: *problem}
    NoJob: {description: The cluster has no such job., content: *problem}
    Ambiguous: {description: The name could be several jobs., content: *problem}
    Ended: {description: "The job has ended, or the name could be several jobs.", content: *problem}
    NoCheckpoint:
      description: The job has ended, is a batch job, or lacks a folder that this needs; or the checkpoint failed, or the name could be several jobs.
      content: *problem
    TooMuchJSON: {description: The body is larger than 1 MiB., content: *problem}

  schemas:
    Problem:
      type: object
      description: A refusal.
      required: [errors]
      properties:
        errors: {type: array, items: {type: string}, description: "The reasons, for a person to read."}

    Overview:
      type: object
      description: A cluster in figures. Jobs that have ended count for as long as they are on record.
      required: [taskmanagers, slots-total, slots-available, jobs-running, jobs-finished, jobs-cancelled, jobs-failed, address, platform, protocol, pid, max-upload]
      properties:
        taskmanagers: {type: integer, description: How many are alive.}
        slots-total: {type: integer, description: Their slots.}
        slots-available: {type: integer, description: The slots that no job holds.}
        jobs-running: {type: integer, description: "Jobs that have not ended, those that wait included."}
        jobs-finished: {type: integer, description: Jobs that are FINISHED.}
        jobs-cancelled: {type: integer, description: Jobs that are CANCELED.}
        jobs-failed: {type: integer, description: Jobs that are FAILED.}
        address: {type: string, description: The JobManager's advertised HOST:PORT.}
        platform: {type: string, description: "The JobManager's system and architecture, as in linux/amd64."}
        protocol: {type: string, description: The version of the protocol that TaskManagers and job binaries must have.}
        pid: {type: integer, description: The JobManager's process id.}
        max-upload: {type: integer, description: The most bytes in a binary or shipped file.}
        jobmanagers: {type: array, items: {type: string}, description: "With etcd, the leader and then those that stand by."}
        waiting: {type: string, description: "On YARN, why containers that were asked for have not come."}
        builtins: {type: array, items: {type: string}, description: The names of the built-in jobs.}
        embedded: {type: boolean, description: "Set by an embedded run with --ui, which has only the routes that look at its one job, cancel it, stop it and take its savepoints."}

    Leadership:
      type: object
      description: What one JobManager knows of who leads.
      required: [leads]
      properties:
        leads: {type: boolean, description: Whether this one does.}
        term: {type: integer, description: "Its term, which is above that of every leader before. There is none without a shared folder."}
        jobmanagers: {type: array, items: {type: string}, description: "With etcd, the leader and then those that stand by."}

    TaskManagers:
      type: object
      description: The live TaskManagers.
      required: [taskmanagers]
      properties:
        taskmanagers: {type: array, items: {$ref: "#/components/schemas/TaskManager"}, description: In order of id.}
        workers: {type: array, items: {$ref: "#/components/schemas/Worker"}, description: The processes of the jobs that have not ended.}

    TaskManager:
      type: object
      description: A live TaskManager.
      required: [id, host, rack, address, platform, slotsNumber, freeSlots, memory, pid]
      properties:
        id: {type: string, description: "Its --name, unique in the cluster."}
        host: {type: string, description: The name by which splits know its machine.}
        rack: {type: string, description: "Its rack, or empty."}
        labels: {type: object, additionalProperties: {type: string}, description: The labels that it was started with.}
        address: {type: string, description: The advertised HOST:PORT of its data port.}
        platform: {type: string, description: "Its system and architecture, as in linux/arm64."}
        slotsNumber: {type: integer, description: Its slots.}
        freeSlots: {type: integer, description: Those that no job holds.}
        memory: {type: integer, description: The bytes that its slots share.}
        pid: {type: integer, description: Its process id on its machine.}

    Submission:
      type: object
      description: A job to run. It has either builtin or binaries.
      additionalProperties: false
      examples:
        - {builtin: wordcount, args: [--input, /data/books], settings: {parallelism: "4"}}
      properties:
        builtin: {type: string, description: "A built-in job's name. Each node runs it from its own sluice."}
        binaries:
          type: array
          items: {type: string}
          description: The hashes of the job's uploaded binaries, one for each platform. The JobManager's platform must be among them.
        args: {type: array, items: {type: string}, description: The job's own arguments. They pass through no shell.}
        folder: {type: string, description: "The absolute path that the job's processes run in. Without it, relative paths name nothing."}
        settings:
          type: object
          additionalProperties: {type: string}
          description: Engine flags by their long names, with no dashes before them. All are allowed but jobmanager, token-file, detach, ship, slots and ui.
        files:
          type: object
          additionalProperties: {type: string}
          description: The hashes of uploaded files to ship, by name. A name is a relative path with no .. in it.
        attached: {type: boolean, description: Whether a client will supply standard input if the job wants it.}

    Jobs:
      type: object
      description: The jobs on record.
      required: [jobs]
      properties:
        jobs: {type: array, items: {$ref: "#/components/schemas/Summary"}, description: Oldest first.}

    Summary:
      type: object
      description: A job in a list.
      required: [id, name, status, parallelism, submitted]
      properties:
        id: {type: string, description: Twelve hexadecimal digits. It outlasts rescaling and the JobManager's restart.}
        name: {type: string, description: "The setting name, or else the built-in's name, or else job."}
        status:
          type: string
          enum: [CREATED, RUNNING, RESTARTING, FINISHED, FAILED, CANCELED]
          description: CREATED lasts until the plan is built. A RUNNING job may be waiting for slots. The last three are ends.
        parallelism: {type: integer, description: "The default of its operators, or 0 until the cluster has chosen one."}
        submitted: {type: string, format: date-time, description: When it was accepted.}
        ended: {type: string, format: date-time, description: "When it ended, if it has."}
        headline: {type: string, description: "The first line of its error if it has failed, or else its first finding."}

    Job:
      type: object
      description: All that is known of a job.
      allOf: [{$ref: "#/components/schemas/Summary"}, {$ref: "#/components/schemas/Progress"}]
      properties:
        error: {type: string, description: Why it failed or was cancelled.}
        misuse: {type: boolean, description: "Set if the error is in how the job was started, for which a client exits with 2."}
        checkpoint_dir: {type: string, description: "Its checkpoint-dir, as given."}
        savepoint: {type: string, description: The latest savepoint that was asked for and written.}
        wants_input: {type: boolean, description: Set while the job waits for a POST to its stdin.}
        command: {type: array, items: {type: string}, description: "The built-in's name, if it is one, and the job's arguments."}
        diagnosis: {type: array, items: {$ref: "#/components/schemas/Finding"}, description: "Why it is slow or stuck, the gravest reason first."}

    Progress:
      type: object
      description: What a job has done. Counts of records and bytes are of its latest run.
      required: [duration_ms, streaming, unbounded, progress, records_read, records_written, spilled_bytes, checkpoints, restarts, retries, speculated, given, slots, local_bytes, remote_bytes, failed_checkpoints]
      properties:
        duration_ms: {type: number, description: "From its submission until now, or until its end."}
        streaming: {type: boolean, description: Whether it runs in streaming mode.}
        unbounded: {type: boolean, description: Whether any of its input never ends.}
        waiting: {type: string, description: "What holds it up, such as a lack of slots."}
        progress: {type: number, description: "The share of its input that has been read, from 0 to 1, or -1 if the size is unknown."}
        records_read: {type: integer, description: The records that its sources have given.}
        records_written: {type: integer, description: The records that its sinks have taken.}
        counters: {type: object, additionalProperties: {type: integer}, description: "The named counters, summed over all subtasks."}
        spilled_bytes: {type: integer, description: What has gone to disk for lack of memory.}
        round: {type: integer, description: "The round, from 1, of the first loop that has not ended, or else of the last loop."}
        rounds: {type: integer, description: That loop's most rounds.}
        watermark_held_by: {type: string, description: The split with the lowest watermark.}
        watermark: {type: string, format: date-time, description: That split's watermark.}
        resumed_from: {type: string, description: The checkpoint or savepoint that the job was resumed from.}
        checkpoints: {type: integer, description: How many have been completed.}
        restarts: {type: integer, description: How often the whole job has started again after a failure.}
        retries: {type: integer, description: How many batch regions were run again. A region is one parallel slice of a stage.}
        speculated: {type: integer, description: How many batch regions got a copy for being slow.}
        given: {type: integer, description: How many queued tasks of a workflow were moved to a less loaded TaskManager.}
        stopped: {type: boolean, description: "Set if it ended on request, before its input did."}
        drained: {type: boolean, description: Set if it was ended as if its input had.}
        already_finished: {type: boolean, description: "Set if its checkpoint folder says that an earlier run finished, so that nothing ran."}
        slots: {type: integer, description: How many it holds.}
        set_aside: {type: array, items: {type: string}, description: "The TaskManagers that it keeps off, having failed there."}
        locality: {type: object, additionalProperties: {type: integer}, description: How many tasks ran at each level of locality.}
        local_bytes: {type: integer, description: The sum over its tasks.}
        remote_bytes: {type: integer, description: The sum over its tasks.}
        operators: {type: array, items: {$ref: "#/components/schemas/Operator"}, description: In the order of the plan's operators.}
        tasks:
          type: array
          items: {$ref: "#/components/schemas/Task"}
          description: The attempts that run or that count, and of a loop those of its latest round.
        accumulated: {type: array, items: {$ref: "#/components/schemas/Accumulated"}, description: The subtasks' parts of the job's accumulators.}
        watermark_held_ms: {type: number, description: How long that watermark has not moved.}
        watermark_reached: {type: string, format: date-time, description: The furthest that any split's watermark has come.}
        failed_checkpoints: {type: integer, description: How many checkpoints have failed.}
        checkpoint_history: {type: array, items: {$ref: "#/components/schemas/Checkpoint"}, description: "The latest 50, oldest first, if it has a checkpoint-dir."}
        failures: {type: array, items: {$ref: "#/components/schemas/Failure"}, description: "The latest 30 that it went on through, oldest first. The one that ended it is its error."}
        workers: {type: array, items: {$ref: "#/components/schemas/Worker"}, description: Its processes.}
        chains: {type: array, items: {$ref: "#/components/schemas/ChainLoad"}, description: In the order of the plan's chains.}
        exchanges: {type: array, items: {$ref: "#/components/schemas/Exchange"}, description: The plan's edges that are not within a chain.}
        timeline: {type: array, items: {$ref: "#/components/schemas/Span"}, description: "The batch attempts that run, and the latest 1,000 that have ended. It is listed when the tasks are."}

    Operator:
      type: object
      description: One operator's counts, summed over its subtasks and rounds.
      required: [name, records_in, records_out, records_in_by_subtask, busy_ms, back_pressured_ms, site, chain, rate_in, rate_out, idle_ms, own_ms, load]
      properties:
        name: {type: string, description: Its name in the plan.}
        records_in: {type: integer, description: The records that it has taken.}
        records_out: {type: integer, description: The records that it has given.}
        records_in_by_subtask: {type: array, items: {type: integer}, description: Each subtask's part of records_in.}
        busy_ms: {type: number, description: The time that its whole chain has worked.}
        back_pressured_ms: {type: number, description: The time that its whole chain has waited for room downstream.}
        skew:
          $ref: "#/components/schemas/Skew"
          description: Set if, after a shuffle by key, one subtask got over twice the others' mean, lately in a running stream and else in all.
        site: {type: string, description: The file and line that added it.}
        chain: {type: integer, description: Its chain's index.}
        source: {type: boolean, description: Set for a source.}
        rate_in: {type: number, description: The records a second that its running subtasks take. Every rate is of the last 3 to 6 seconds.}
        rate_out: {type: number, description: The records a second that they give.}
        idle_ms: {type: number, description: The time that its whole chain has waited for input.}
        own_ms: {type: number, description: Its own part of busy_ms.}
        load: {type: number, description: "Its share of the time of its chain's busiest running subtask, or of all the chain's time if none runs."}
        backlog: {type: integer, description: "The records that a source has yet to read, if it knows."}
        call: {$ref: "#/components/schemas/Call", description: "The longest call under way in it that has lasted a second, and three times what its earlier records would explain."}
        counters: {type: object, additionalProperties: {type: integer}, description: Its named counters.}
        gauges: {type: array, items: {$ref: "#/components/schemas/Gauge"}, description: "Its gauges, by name and subtask."}
        histograms: {type: object, additionalProperties: {$ref: "#/components/schemas/Histogram"}, description: "Its histograms, summed over its subtasks."}

    Task:
      type: object
      description: One attempt of one subtask of a chain.
      allOf: [{$ref: "#/components/schemas/Shares"}]
      required: [chain, name, subtask, round, attempt, status, taskmanager, host, locality, local_bytes, remote_bytes, records, rate, duration_ms]
      properties:
        chain: {type: integer, description: Its chain's index in the plan.}
        name: {type: string, description: The chain's name.}
        subtask: {type: integer, description: "Its number, from 0."}
        round: {type: integer, description: "The round of its loop, from 0."}
        attempt: {type: integer, description: "The attempt's number, from 0."}
        speculative: {type: boolean, description: Set for the copy of a slow task.}
        status: {type: string, enum: [RUNNING, FINISHED, FAILED, CANCELED], description: Where it is in its life.}
        taskmanager: {type: string, description: The id of its TaskManager.}
        host: {type: string, description: That TaskManager's host.}
        locality:
          type: string
          enum: [PROCESS_LOCAL, NODE_LOCAL, NO_PREF, RACK_LOCAL, ANY]
          description: How near it is to its data. For a source, it is the level of its furthest split.
        local_bytes: {type: integer, description: "What it has read from exchanges within its worker, and the size of its splits on its host."}
        remote_bytes: {type: integer, description: "What it has read from other workers, and the size of its splits on other hosts."}
        records: {type: integer, description: "The records that its first operator has taken or, if that is a source, given."}
        rate: {type: number, description: "The same a second, lately or, once it has ended, over its life."}
        duration_ms: {type: number, description: How long it has run.}
        watermark: {type: string, format: date-time, description: "That of its slowest split for a source, and else the highest that it has been given."}
        backlog: {type: integer, description: "The records that its source has yet to read, if it knows."}

    Shares:
      type: object
      description: How time was spent, lately while anything runs, and in all after that. The rest was idle.
      required: [busy, back_pressured]
      properties:
        busy: {type: number, description: "The share spent working, from 0 to 1."}
        back_pressured: {type: number, description: The share spent waiting for room downstream.}

    ChainLoad:
      type: object
      description: How one chain is doing. Its shares are the mean over its subtasks.
      allOf: [{$ref: "#/components/schemas/Shares"}]
      required: [name, operators, parallelism, running, finished, busiest, most_busy]
      properties:
        name: {type: string, description: Its operators' names.}
        operators: {type: array, items: {type: integer}, description: Their indices.}
        parallelism: {type: integer, description: Its subtasks.}
        running: {type: integer, description: Those that run.}
        finished: {type: integer, description: "Those that have finished, in a loop's latest round."}
        busiest: {type: integer, description: The running subtask that is busiest.}
        most_busy: {type: number, description: That one's share spent working.}
        watermark: {type: string, format: date-time, description: The lowest of its running subtasks'.}

    Exchange:
      type: object
      description: An edge between two chains.
      required: [from, to, partitioning, records, rate]
      properties:
        from: {type: integer, description: The producing operator.}
        to: {type: integer, description: The consuming operator.}
        partitioning: {type: string, description: As in the plan.}
        blocking: {type: boolean, description: Set if its records are stored before they are read.}
        feedback: {type: boolean, description: Set if it takes a round's result to the next.}
        records: {type: integer, description: The records that have been put on it.}
        rate: {type: number, description: "The same a second, lately."}
        hot_key: {$ref: "#/components/schemas/HotKey", description: "Set if its consumer is skewed, and one key has a fifth of the records that were sampled."}

    HotKey:
      type: object
      description: A key that has a large share of an exchange's records.
      required: [key, share]
      properties:
        key: {type: string, description: "The key as text, up to 120 characters."}
        share: {type: number, description: "Its share of the sample, from 0 to 1."}

    Skew:
      type: object
      description: A subtask that gets far more records than the others.
      required: [subtask, share]
      properties:
        subtask: {type: integer, description: Its number.}
        share: {type: number, description: "Its share of the operator's records, from 0 to 1."}

    Call:
      type: object
      description: A call of an operator that has neither returned nor passed anything on.
      required: [subtask, duration_ms]
      properties:
        subtask: {type: integer, description: Where it runs.}
        duration_ms: {type: number, description: How long it has lasted.}

    Gauge:
      type: object
      description: One subtask's gauge.
      required: [name, subtask, value]
      properties:
        name: {type: string, description: Its name.}
        subtask: {type: integer, description: The subtask.}
        value: {type: number, description: What it was last set to.}

    Histogram:
      type: object
      description: Values counted by their size.
      required: [bounds, counts, sum]
      properties:
        bounds: {type: array, items: {type: number}, description: The rising upper bounds of its buckets.}
        counts: {type: array, items: {type: integer}, description: "The values in each bucket alone, and last those above all bounds."}
        sum: {type: number, description: The sum of all values.}

    Span:
      type: object
      description: The time that one attempt of a batch region has had a slot.
      required: [chain, subtask, taskmanager, status, start_ms, duration_ms]
      properties:
        chain: {type: integer, description: The region's first chain.}
        subtask: {type: integer, description: Its subtask.}
        round: {type: integer, description: "The round of its loop, from 0."}
        attempt: {type: integer, description: "The attempt's number, from 0."}
        taskmanager: {type: string, description: Where it ran.}
        status: {type: string, enum: [RUNNING, FINISHED, FAILED, CANCELED], description: Where it is in its life.}
        start_ms: {type: number, description: "When it began, after the job's launch."}
        duration_ms: {type: number, description: How long it has run.}

    Checkpoint:
      type: object
      description: A checkpoint that has ended or is under way.
      required: [number, status, started, duration_ms, size]
      properties:
        number: {type: integer, description: "Its number, which starts from 1 again with each restart."}
        status: {type: string, enum: [RUNNING, FINISHED, FAILED], description: Where it is in its life.}
        started: {type: string, format: date-time, description: When its barrier was sent.}
        duration_ms: {type: number, description: "From then until its output was committed, or until now."}
        size: {type: integer, description: "Its bytes, once it is stored."}
        savepoint: {type: string, description: The folder that it was to be copied to.}
        error: {type: string, description: Why it failed.}
        awaited: {type: string, description: What one that is under way waits for.}

    Failure:
      type: object
      description: Something that went wrong.
      required: [time, cause, reaction]
      properties:
        time: {type: string, format: date-time, description: When the JobManager learnt of it.}
        cause: {type: string, description: The error.}
        reaction: {type: string, description: What was done about it.}
        root: {type: boolean, description: "Set unless it came within a minute of the last root, with no checkpoint between."}

    Worker:
      type: object
      description: A job's process on a TaskManager.
      required: [taskmanager, slots, memory_used, memory_limit, silent_ms]
      properties:
        job: {type: string, description: "The job's id, where that is not plain."}
        taskmanager: {type: string, description: The TaskManager's id.}
        slots: {type: integer, description: The slots that it holds.}
        memory_used: {type: integer, description: "The bytes that its Go runtime holds, or 0 until it has reported."}
        memory_limit: {type: integer, description: The bytes that it may use.}
        silent_ms: {type: number, description: How long its running tasks have not reported.}

    Finding:
      type: object
      description: One reason why a job is slow or stuck.
      required: [kind, text]
      properties:
        kind: {type: string, enum: [restarting, slots, waiting, stuck, checkpoint, watermark, skew, bottleneck, spilling], description: Its kind. Later versions may have more.}
        text: {type: string, description: The reason in plain words.}
        advice: {type: string, description: What can be done.}
        operator: {type: integer, description: The operator that it is about.}

    Profile:
      type: object
      description: Where a worker's time or memory goes.
      required: [unit, total, frames]
      properties:
        unit: {type: string, description: "That of its values: nanoseconds, bytes or count."}
        total: {type: integer, description: The sum of all samples.}
        frames: {type: array, items: {$ref: "#/components/schemas/Frame"}, description: "The tree of calls, each before those that it makes. One with a thousandth of the total or less counts as its caller's own."}

    Frame:
      type: object
      description: A function on one path of calls.
      required: [function, depth, value, self]
      properties:
        function: {type: string, description: Its name.}
        depth: {type: integer, description: How many callers it has.}
        value: {type: integer, description: "Its part of the total, with what it calls."}
        self: {type: integer, description: The same without what it calls.}

    Session:
      type: object
      description: A browser's credential.
      required: [pass, expires]
      properties:
        pass: {type: string, description: A bearer token for every route but this one.}
        expires: {type: string, format: date-time, description: "When it no longer is, 12 hours on."}

    Targets:
      type: object
      description: A group in Prometheus's HTTP service discovery.
      required: [targets, labels]
      properties:
        targets: {type: array, items: {type: string}, description: A TaskManager's data port.}
        labels: {type: object, additionalProperties: {type: string}, description: "Its id, as taskmanager."}

    Accumulated:
      type: object
      description: One subtask's part of an accumulator.
      required: [name, value]
      properties:
        name: {type: string, description: The accumulator's name.}
        value: {type: string, contentEncoding: base64, description: "The part, in an encoding that the job's own program reads."}

    Collected:
      type: object
      description: One commit of a sink that collects records in the client.
      required: [operator, pieces]
      properties:
        operator: {type: integer, description: The sink's index in the plan.}
        pieces:
          type: array
          items: {type: string, contentEncoding: base64}
          description: The subtasks' records, in an encoding that the job's own program reads.

    Stop:
      type: object
      description: A request for a savepoint or a stop.
      additionalProperties: false
      properties:
        target-directory:
          type: string
          description: |
            The folder that gets a new savepoint-N. A relative path starts at the job's folder. The default is the job's
            setting savepoint, except when draining.
        drain: {type: boolean, description: "For a stop only: close all windows first, as at the end of input. The job cannot then be resumed."}

    Savepoint:
      type: object
      description: The answer to a Stop.
      properties:
        location: {type: string, description: "The savepoint's path, if one was written."}

    LogLine:
      type: object
      description: One line of a job's log.
      required: [time, level, from, message]
      properties:
        time: {type: string, format: date-time, description: "When it was logged, by its machine's clock."}
        level: {type: string, description: "INFO, WARN or ERROR; or OUTPUT, for what a process has printed by itself."}
        from: {type: string, description: "jobmanager, coordinator, or the id of the worker's TaskManager."}
        operator: {type: string, description: The operator that logged it.}
        subtask: {type: string, description: That operator's subtask.}
        message: {type: string, description: The text.}
        fields: {type: object, additionalProperties: {type: string}, description: Its other attributes.}

    Plan:
      type: object
      description: A graph cut into chains and stages. Its parts name each other by index, and -1 stands for none.
      allOf: [{$ref: "#/components/schemas/Graph"}]
      required: [job, streaming, slots, chains, stages]
      properties:
        job: {type: string, description: The job's name.}
        streaming: {type: boolean, description: Whether it runs in streaming mode.}
        slots: {type: integer, description: The fewest slots that can run it.}
        chains: {type: array, items: {$ref: "#/components/schemas/Chain"}, description: Its chains.}
        stages: {type: array, items: {$ref: "#/components/schemas/Stage"}, description: Its stages.}

    Graph:
      type: object
      description: What a job's function has built.
      required: [operators, edges]
      properties:
        operators: {type: array, items: {$ref: "#/components/schemas/Node"}, description: In an order in which every edge but a loop's feedback points forward.}
        edges: {type: array, items: {$ref: "#/components/schemas/Edge"}, description: What connects them.}
        loops: {type: array, items: {$ref: "#/components/schemas/Loop"}, description: Its iterations.}

    Node:
      type: object
      description: An operator in a plan.
      required: [name, site, parallelism, chain, loop, streaming]
      properties:
        name: {type: string, description: Its name.}
        site: {type: string, description: The file and line that added it.}
        parallelism: {type: integer, description: Its subtasks.}
        id: {type: string, description: "The name of its state in checkpoints, if it has any."}
        after: {type: array, items: {type: integer}, description: The sources that must end before this one reads.}
        slot_group: {type: string, description: Its slot-sharing group.}
        chain: {type: integer, description: Its chain.}
        loop: {type: integer, description: The loop that it is in.}
        streaming: {type: boolean, description: False if it runs to its end before its consumers start.}
        labels: {type: array, items: {type: string}, description: What its TaskManagers must have.}
        step: {$ref: "#/components/schemas/Step", description: Set in a workflow.}

    Step:
      type: object
      description: What a workflow's step has beyond other operators.
      required: [intake, offset, stride]
      properties:
        intake: {type: integer, description: The operator that its records come from.}
        offset: {type: integer, description: The number of its first record.}
        stride: {type: integer, description: What the numbers of its records go up by.}
        critical: {type: boolean, description: Set if a task has its TaskManager to itself.}
        pin: {type: string, description: The same for steps that run on one TaskManager.}

    Edge:
      type: object
      description: One output of an operator, carried to one input of another.
      required: [from, output, to, input, role, partitioning, transport, result]
      properties:
        from: {type: integer, description: The producer.}
        output: {type: integer, description: Which of its outputs.}
        to: {type: integer, description: The consumer.}
        input: {type: integer, description: Which of its inputs. One with several edges is a union.}
        role:
          type: string
          enum: [main, side, stored, initial, feedback, exit]
          description: Main input is pushed to the consumer. Side and stored input is complete before that starts. The others enter, repeat and leave a loop.
        partitioning: {type: string, enum: [forward, hash, rebalance, broadcast, custom, range, dealt, same record, previous record, gather], description: Which subtask gets a record.}
        transport: {type: string, enum: [chained, pipelined, blocking], description: "By a call, through an exchange as records come, or through a stored result."}
        shuffle_dropped: {type: boolean, description: Set if the records are partitioned by the key already.}
        result: {type: integer, description: "The edge whose records it carries: itself, or an earlier one that makes the same shuffle."}

    Loop:
      type: object
      description: An iteration.
      required: [head, feedback_edge, while, rounds]
      properties:
        head: {type: integer, description: The operator that begins each round.}
        feedback_edge: {type: integer, description: The edge that takes a round's result to the next.}
        while: {type: integer, description: "An operator of the body, or none. A round in which it receives no record is the last."}
        rounds: {type: integer, description: The most rounds.}

    Chain:
      type: object
      description: Operators that run as one task in each subtask.
      required: [operators, parallelism, stage]
      properties:
        operators: {type: array, items: {type: integer}, description: "The head first, and each after its input."}
        parallelism: {type: integer, description: Its subtasks.}
        stage: {type: integer, description: Its stage.}
        first_slot: {type: integer, description: Where among its stage's slots subtask 0 of a streaming chain runs.}

    Stage:
      type: object
      description: Chains that run at the same time.
      required: [chains, loop, parallelism, slots, streaming]
      properties:
        chains: {type: array, items: {type: integer}, description: Its chains.}
        loop: {type: integer, description: The loop that it is in.}
        parallelism: {type: integer, description: That of its widest chain.}
        slots: {type: integer, description: How many a region takes.}
        streaming: {type: boolean, description: "Set for the one stage whose tasks all run at once, as one region. Any other has a region for each parallel slice."}
