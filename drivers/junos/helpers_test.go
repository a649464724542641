package junos

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lossless-fabric/lossless/drivers/internal/conformance"
	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

const port0, port1 = "et-0/0/0", "et-0/0/1"

// leafConfig is a compliant switch with two ports. Queues and priorities differ on purpose.
const leafConfig = `## Last changed: 2026-01-02 03:04:05 UTC
version 24.4R1.8-EVO;
system {
    host-name leaf1;
    root-authentication {
        encrypted-password "$6$hunter2{;"; ## SECRET-DATA
    }
}
interfaces {
    et-0/0/0 {
        description "to # spine1 { ]";
        mtu 9216;
        unit 0 { family inet { mtu 9170; address 192.0.2.0/31; } }
    }
    /* a note
       } over two lines */
    et-0/0/1 {
        mtu 9216;
        unit 0 { family inet; }
    }
}
class-of-service {
    classifiers {
        dscp marks {
            forwarding-class rdma { loss-priority low code-points [ cs3 011010 ]; }
            forwarding-class notify { loss-priority low code-points nc1; }
        }
    }
    drop-profiles {
        curve { interpolate { fill-level [ 55 90 ]; drop-probability [ 0 7 ]; } }
    }
    forwarding-classes {
        class rdma queue-num 5 no-loss pfc-priority 3;
        class notify queue-num 2;
        inactive: class spare queue-num 1;
    }
    congestion-notification-profile {
        pause {
            pfc-watchdog;
            input { dscp { code-point 011010 { pfc; } } }
            output { ieee-802.1 { code-point 011 { flow-control-queue 5; } } }
        }
    }
    interfaces {
        et-* {
            congestion-notification-profile pause;
            scheduler-map queues;
            unit * { classifiers { dscp marks; } }
        }
    }
    scheduler-maps {
        queues {
            forwarding-class rdma scheduler bulk;
            forwarding-class notify scheduler first;
            forwarding-class best-effort scheduler rest;
        }
    }
    schedulers {
        bulk {
            transmit-rate percent 70;
            drop-profile-map loss-priority any protocol any drop-profile curve;
            explicit-congestion-notification;
        }
        first { priority strict-high; }
        rest { transmit-rate { remainder; } }
    }
}
`

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s\ngot:\n%v", diff, got)
	}
}

func refused(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}

func tryDecode(texts ...string) (conf.Config, error) {
	var files []device.File
	for _, text := range texts {
		files = append(files, device.File{Name: "leaf.conf", Data: []byte(text)})
	}
	return Spec().Decode(files)
}

func decode(t *testing.T, texts ...string) conf.Config {
	t.Helper()
	c, err := tryDecode(texts...)
	testenv.OK(t, err)
	return c
}

// edited is leafConfig after some commands, in which "~" stands for class-of-service.
func edited(t *testing.T, commands ...string) conf.Config {
	t.Helper()
	return decode(t, leafConfig, strings.ReplaceAll(strings.Join(commands, "\n"), "~", cos))
}

func parse(t *testing.T, c conf.Config) *qos.State {
	t.Helper()
	s, err := Spec().Parse(c)
	testenv.OK(t, err)
	return &s
}

// summary writes a port's behaviour, a line per class.
func summary(p *qos.Port) string {
	lines := []string{fmt.Sprintf("mtu %s ip %s trust %s pfc %s/%s watchdog %s", p.MTU, p.IPMTU, p.Trust, p.SendsPause, p.ObeysPause, p.Watchdog)}
	for _, c := range p.Classes {
		line := fmt.Sprintf("q%d dscp %s", c.Queue, c.DSCP)
		add := func(on bool, format string, args ...any) {
			if on {
				line += " " + fmt.Sprintf(format, args...)
			}
		}
		add(c.PCP != 0, "pcp %s", c.PCP)
		add(c.Priority.Set, "priority %s", c.Priority)
		add(c.Lossless, "lossless")
		add(c.StoppedBy != 0, "stopped by %s", c.StoppedBy)
		add(c.Strict, "strict")
		add(c.Weight.Set, "weight %s", c.Weight)
		add(c.ECN.Marks, "marks %s", c.ECN)
		add(c.ECN.Drops, "drops")
		add(c.Remark.Set, "remark %s", c.Remark)
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func reference(ports ...string) (qos.Intent, *qos.PortIntent) {
	in, port := conformance.Reference(device.Switch, ports)
	inPercent("", &in, port)
	return in, port
}

// plan realizes an intent, and checks that the commands lead there and that the undo leads back.
func plan(t *testing.T, c conf.Config, in qos.Intent) conformance.Plan {
	t.Helper()
	p := conformance.Plan{Before: c, Intent: in}
	var err error
	p.Realized, err = Spec().Realize(c, in)
	testenv.OK(t, err)
	p.Change, err = Spec().Diff(c, p.Settings, nil)
	testenv.OK(t, err)
	p.Undo, err = Spec().Diff(c.With(p.Settings), c.Settings, nil)
	testenv.OK(t, err)
	r := newReader()
	r.tree = c.Settings.Clone()
	for p := range r.tree {
		r.begun[p] = true // set commands append to what is there
	}
	for _, leg := range []struct {
		change device.Change
		want   conf.Tree
	}{{p.Change, p.Settings}, {p.Undo, c.Settings}} {
		testenv.OK(t, r.saved(conformance.Plan{Change: leg.change}.Text()))
		expect(t, r.config().Settings, leg.want)
	}
	again, err := Spec().Realize(c.With(p.Settings), in)
	testenv.OK(t, err)
	expect(t, again.Settings, p.Settings)
	return p
}

func commands(p conformance.Plan) string {
	return strings.TrimSpace(strings.ReplaceAll(p.Text(), cos, "~"))
}
