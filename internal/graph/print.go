package graph

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// Text describes the plan for a person.
func (p *Plan) Text() string {
	var b strings.Builder
	mode := Batch
	if p.Streaming {
		mode = Streaming
	}
	fmt.Fprintf(&b, "%s: %s job, %s in %s, needs %s\n", p.Job, mode,
		english.Plural(len(p.Chains), "chain", ""), english.Plural(len(p.Stages), "stage", ""), english.Plural(p.Slots, "slot", ""))
	for id, stage := range p.Stages {
		fmt.Fprintf(&b, "\nstage %d: %s\n", id, p.describeStage(id))
		for _, chain := range stage.Chains {
			if fmt.Fprintf(&b, "  chain %d", chain); p.Head(id).Step == nil && !p.Head(id).Is(OnEachHost) {
				fmt.Fprintf(&b, ", parallelism %d", p.Chains[chain].Parallelism)
			}
			if wanted := p.labelsOf(p.Chains[chain]); wanted != nil {
				fmt.Fprintf(&b, ", on %s", strings.Join(wanted, ", "))
			}
			if group := p.Nodes[p.Chains[chain].Nodes[0]].Group; group != "" {
				fmt.Fprintf(&b, ", slot group %q", group)
			}
			b.WriteByte('\n')
			p.writeNode(&b, p.Chains[chain].Nodes[0], "    ", "    ")
		}
	}
	return b.String()
}

func (p *Plan) describeStage(id int) string {
	stage := p.Stages[id]
	if stage.Streaming {
		return "one streaming region on " + english.Plural(stage.Slots, "slot", "")
	}
	if head := p.Head(id); head.Step != nil {
		return head.Step.String()
	} else if head.Is(OnEachHost) {
		return "a region on each host"
	}
	text := english.Plural(stage.Parallelism, "region", "") + " of one slot"
	if stage.Loop != None {
		text += ", up to " + english.Plural(p.Loops[stage.Loop].Rounds, "round", "")
	}
	return text
}

// writeNode writes a node, the exchanges that feed it and the rest of its chain.
func (p *Plan) writeNode(b *strings.Builder, id int, lead, indent string) {
	fmt.Fprintf(b, "%s%s\n", lead, &p.Nodes[id])
	for _, first := range p.Nodes[id].After {
		fmt.Fprintf(b, "%s  after %s in chain %d\n", indent, p.Nodes[first].Name, p.Nodes[first].Chain)
	}
	for _, input := range p.Inputs(id) {
		if edge := p.Edges[input]; edge.Transport != Chained || edge.ShuffleDropped {
			from := p.Nodes[edge.From]
			fmt.Fprintf(b, "%s  <- %s, from %s in chain %d\n", indent, p.describeEdge(edge), from.Name, from.Chain)
		}
	}
	next := p.edgesWhere(func(e *Edge) bool { return e.From == id && e.Transport == Chained })
	for _, edge := range next {
		if len(next) == 1 {
			p.writeNode(b, p.Edges[edge].To, indent, indent)
		} else {
			p.writeNode(b, p.Edges[edge].To, indent+"+ ", indent+"  ")
		}
	}
}

func (p *Plan) describeEdge(edge Edge) string {
	if edge.FromStep() || edge.Partitioning == Dealt {
		return string(edge.Partitioning)
	}
	text := fmt.Sprintf("%s, %s", edge.Partitioning, edge.Transport)
	if edge.ShuffleDropped {
		text += ", no shuffle: already partitioned by key"
	}
	if shared := p.Edges[edge.Result]; shared.To != edge.To || shared.Input != edge.Input {
		text += ", the same shuffle as for " + p.Nodes[shared.To].Name
	}
	if edge.Role != Main {
		text += ", " + string(edge.Role)
	}
	if edge.Role != Initial && p.Nodes[edge.From].Loop == None && p.Nodes[edge.To].Loop != None {
		text += ", cached"
	}
	return text
}

// ChainName lists a chain's operators.
func (p *Plan) ChainName(chain int) string {
	var names []string
	for _, node := range p.Chains[chain].Nodes {
		names = append(names, p.Nodes[node].Name)
	}
	return strings.Join(names, " -> ")
}

// Dot describes the plan for Graphviz.
func (p *Plan) Dot() string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var b strings.Builder
	fmt.Fprintf(&b, "digraph \"%s\" {\n  node [shape=box];\n", quote(p.Job))
	for id, chain := range p.Chains {
		fmt.Fprintf(&b, "  subgraph cluster_%d {\n    label=\"chain %d, stage %d, parallelism %d\";\n", id, id, chain.Stage, chain.Parallelism)
		for _, node := range chain.Nodes {
			fmt.Fprintf(&b, "    n%d [label=\"%s\"];\n", node, quote(p.Nodes[node].Name+"\n"+p.Nodes[node].Site))
		}
		b.WriteString("  }\n")
	}
	for _, edge := range p.Edges {
		style := ""
		if edge.Transport != Chained || edge.ShuffleDropped {
			style = fmt.Sprintf(" [label=\"%s\", style=dashed]", p.describeEdge(edge))
		}
		fmt.Fprintf(&b, "  n%d -> n%d%s;\n", edge.From, edge.To, style)
	}
	b.WriteString("}\n")
	return b.String()
}
