package scheduler

import (
	"fmt"
	"maps"
	"slices"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
)

// recomputes reports whether the job makes up for a lost worker within its run.
func (j *job) recomputes() bool { return j.settings.Recovers && !j.plan.Streaming }

func (j *job) kill(w *worker, cause error) {
	if w != nil && !w.lost {
		j.send(w, control.KillWorker{})
		j.lose(w, cause)
	}
}

// lose ends a worker's tasks, and makes up for them and for what it held.
func (j *job) lose(w *worker, cause error) {
	if w == nil || w.lost {
		return
	}
	r := j.run
	w.lost = true
	delete(r.workerOn, w.node)
	maps.DeleteFunc(r.homes, func(_ int, home *worker) bool { return home == w })
	matters := j.phase == running && r.unfinished > 0
	if matters {
		j.strike(w.node, cause)
	}
	if matters && !j.recomputes() {
		j.fail(cause)
	}
	var orphans []*task
	for _, t := range r.tasks {
		if t.worker == w {
			orphans = append(orphans, t)
		}
	}
	slices.SortFunc(orphans, func(a, b *task) int { return compareTasks(a.id, b.id) })
	for _, t := range orphans {
		j.taskEnded(t, control.Ended{Err: cause, Counters: t.counters})
	}
	if matters && j.phase == running {
		j.emit(Warn{j.id, "a worker was lost, and what is still needed of its work is done again", cause})
		(&recovery{job: j, cause: cause, restarted: map[int]bool{}}).from(w)
		j.resurveyAt = j.now
	}
}

// recovery works out what a batch job must do again after a loss: the lost
// results that something will still read, and so on upstream. No operator is known
// to be deterministic, so whatever has read a result that is made again is done again too.
type recovery struct {
	*job
	cause     error
	restarted map[int]bool
	changed   bool
}

func (c *recovery) from(lost *worker) {
	r := c.run
	for id, l := range r.loops {
		if l.workers[lost] && !l.released {
			c.restartLoop(id)
		}
	}
	for c.changed = true; c.changed && c.phase == running; {
		c.changed = false
		for id := range r.stages {
			c.restoreInputs(r.stages[id])
		}
	}
	for _, stage := range r.stages {
		r.consider(stage.regions...)
	}
}

func (c *recovery) restoreInputs(stage *stageRound) {
	r := c.run
	again := stage.Loop != graph.None && r.loops[stage.Loop].stagesLeft > 0
	for _, in := range stage.inputs {
		loop := c.plan.Nodes[c.plan.Edges[in.edge].From].Loop
		// Backwards, so that one pass goes back along a chain of records.
		for _, reader := range slices.Backward(stage.regions) {
			if reader.state == finished && !again {
				continue
			}
			if loop != graph.None {
				if loop != stage.Loop && r.loops[loop].released {
					c.restartLoop(loop)
				}
				break
			}
			for _, producer := range in.sources(reader.Slice) {
				if producer.state == finished && producer.holder().lost {
					c.redo(producer)
				}
			}
			if !in.isPaired() {
				break
			}
		}
	}
}

// redo undoes a region that is outside any loop, and all that has read it.
func (c *recovery) redo(region *region) {
	r, stage, done := c.run, region.stage, region.latest
	wasFinished := region.state == finished
	if c.block(region); !wasFinished {
		return
	}
	for _, t := range done.tasks {
		if r.wasted += t.counters.Spilled; c.inCheckpoints(t) {
			r.checkpoints.Withdraw(t.member())
		}
	}
	stage.left, r.unfinished = stage.left+1, r.unfinished+1
	stage.holders, stage.heavy, stage.tail = nil, nil, nil
	// Those that read all of the stage are undone with its first region.
	first := stage.left == 1
	for _, edge := range r.outOf[region.Stage] {
		consumer := r.consumerOf(edge)
		if consumer.Loop != graph.None {
			c.restartLoop(consumer.Loop)
			continue
		}
		if c.plan.Edges[edge].Partitioning == graph.Dealt {
			c.undoWorkflow(c.plan.Edges[edge].From)
		} else if readers := r.readersOf(edge, region); len(readers) == 1 || first {
			for _, reader := range readers {
				c.redo(reader)
			}
		}
	}
}

// block makes a region wait for its inputs again.
func (c *recovery) block(region *region) {
	if region.state == ready {
		c.withdraw(region)
	}
	if region.latest != nil {
		if obstacle := c.obstacle(region.latest); obstacle != "" {
			c.end(fmt.Errorf("%w\n  and its work cannot be done again: %s", c.cause, obstacle))
		}
		c.history.Retries++
	}
	for _, a := range region.copies {
		c.discard(a)
	}
	c.changed = c.changed || region.state != blocked
	region.state, region.copies, region.latest, region.stage.done, c.run.draining = blocked, nil, nil, nil, true
}

// restartLoop takes a loop back to its first round, since earlier rounds are not kept.
func (c *recovery) restartLoop(id int) {
	if c.restarted[id] {
		return
	}
	r, l := c.run, &c.run.loops[id]
	c.restarted[id], c.changed = true, true
	for _, stage := range r.stages {
		if stage.Loop == id {
			r.unfinished -= stage.left
			for _, region := range stage.regions {
				c.block(region)
			}
		}
	}
	for _, reader := range r.consumerOf(l.exit).regions {
		c.redo(reader)
	}
	if len(l.workers) > 0 {
		if l.restarts++; l.restarts > c.settings.Retries {
			c.end(fmt.Errorf("%w\n  and %s has begun anew %d times already", c.cause, &c.plan.Nodes[c.plan.Loops[id].Head], c.settings.Retries))
		}
		r.staleLoops = append(r.staleLoops, id)
	}
	maps.DeleteFunc(r.readers, func(result control.ResultID, _ int) bool {
		return c.plan.Nodes[c.plan.Edges[result.Edge].From].Loop == id
	})
	r.exitOf(id).from = nil
	r.wasted += l.totals.Spilled
	*l = loop{exit: l.exit, restarts: l.restarts, firstAttempt: l.nextAttempt, nextAttempt: l.nextAttempt}
	// Its regions stay blocked until it is known what else is to be done again.
	offer := r.offer
	r.offer = func(*region) {}
	r.addStages(func(stage *graph.Stage) bool { return stage.Loop == id })
	r.offer = offer
}

// finishDraining lets new tasks start once none runs that uses what they would replace.
func (j *job) finishDraining() {
	if r := j.run; r.draining && r.cancelled.count == 0 {
		for _, loop := range r.staleLoops {
			j.sendToAll(control.ReleaseLoop{Loop: loop})
		}
		r.draining, r.staleLoops = false, nil
	}
}
