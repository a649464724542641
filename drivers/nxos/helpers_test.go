package nxos

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// leaf meets the reference intent on both ports.
const leaf = `hostname leaf1
feature lldp
policy-map type network-qos NQ
  class type network-qos c-8q-nq3
    mtu 9216
    pause pfc-cos 3
class-map type qos match-any CNP
  match dscp 48
class-map type qos match-any DATA
  match dscp 26
policy-map type qos IN
  class DATA
    set qos-group 3
  class CNP
    set qos-group 7
policy-map type queuing OUT
  class type queuing c-out-8q-q7
    priority level 1
  class type queuing c-out-8q-q3
    bandwidth remaining percent 60
    random-detect minimum-threshold 150 kbytes maximum-threshold 3000 kbytes drop-probability 7 weight 0 ecn
  class type queuing c-out-8q-q-default
    bandwidth remaining percent 40
system qos
  service-policy type network-qos NQ
  service-policy type queuing output OUT
priority-flow-control watch-dog-interval on
interface Ethernet1/1
  priority-flow-control mode on
  priority-flow-control watch-dog-interval on
  mtu 9216
  service-policy type qos input IN
interface Ethernet1/2
  priority-flow-control mode on
  priority-flow-control watch-dog-interval on
  mtu 9216
  service-policy type qos input IN
`

var bothPorts = []string{"Ethernet1/1", "Ethernet1/2"}

// leafWith replaces the first occurrence of each old text with the new one after it.
func leafWith(pairs ...string) string {
	text := leaf
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			panic("the leaf has no " + pairs[i])
		}
		text = strings.Replace(text, pairs[i], pairs[i+1], 1)
	}
	return text
}

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func expectError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}

func files(texts ...string) (out []device.File) {
	for _, text := range texts {
		out = append(out, device.File{Name: "leaf.cfg", Data: []byte(text)})
	}
	return out
}

func decode(t testing.TB, texts ...string) conf.Config {
	t.Helper()
	c, err := Spec().Decode(files(texts...))
	testenv.OK(t, err)
	return c
}

func parse(t *testing.T, texts ...string) qos.State {
	t.Helper()
	s, err := Spec().Parse(decode(t, texts...))
	testenv.OK(t, err)
	return s
}

func plan(t *testing.T, text string, in qos.Intent) string {
	t.Helper()
	c := decode(t, text)
	realized, err := Spec().Realize(c, in)
	testenv.OK(t, err)
	change, err := Spec().Diff(c, realized.Settings, nil)
	testenv.OK(t, err)
	var steps []string
	for _, s := range change.Steps {
		steps = append(steps, s.Text)
	}
	return strings.Join(steps, "\n")
}

func rules(gaps []qos.Gap) (out []qos.Rule) {
	for _, g := range gaps {
		if len(out) == 0 || out[len(out)-1] != g.Rule {
			out = append(out, g.Rule)
		}
	}
	return out
}

func describe(p *qos.Port) string {
	if p == nil {
		return "no such port"
	}
	text := fmt.Sprintf("mtu %s pfc %s watchdog %s", p.MTU, p.PFC(), p.Watchdog)
	add := func(when bool, words ...any) {
		if when {
			text += " " + fmt.Sprint(words...)
		}
	}
	for _, c := range p.Classes {
		text += fmt.Sprint("\nq", c.Queue)
		add(c.DSCP != 0, "dscp ", c.DSCP)
		add(c.PCP != 0, "pcp ", c.PCP)
		add(c.Lossless, "lossless")
		add(c.Strict, "strict")
		add(c.Weight.Set, "weight ", c.Weight)
		add(c.ECN.Marks, "ecn ", c.ECN.Curve)
		add(true, "mtu ", c.IPMTU)
	}
	return text
}
