package connectx

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestSiteRestoresItself(t *testing.T) {
	for _, variant := range Platform().Variants {
		for _, state := range []sim.State{sim.Brownfield, sim.Compliant} {
			r := start(t, sim.Setup{Variant: variant, State: state, Spare: 1, Bonds: []sim.Bond{{ID: 0, Members: []string{port0, "ens2f0np0"}}}})
			s, in := r.job()
			testenv.Is(t, "sender", s, sim.Sender{Marking: sim.Marking{DSCP: 26}, MTU: 4200, CNP: sim.Marking{DSCP: 48, PCP: 6}, NP: 255, RP: 255, RoCEv2: true})
			testenv.Is(t, "ingress", in, sim.Ingress{Class: 3, Pauses: 3, MaxIP: 4200, DSCP: 26})
			r.model(func(m sim.HostModel) {
				testenv.Is(t, "CNP queue", m.Egress(port0, 6).Strict, true)
				testenv.Is(t, "spare", m.Ingress("ens4f0np0", s.Marking).Pauses, -1)
			})
			before := r.Dump(false)
			for name, restart := range map[string]func(){"reboot": r.Reboot, "reload": r.reload} {
				r.sudo("dcb pfc set dev IF prio-pfc all:off")
				restart()
				if diff := cmp.Diff(before, r.Dump(false)); diff != "" {
					t.Errorf("%s %s after a %s:\n%s", variant, state, name, diff)
				}
			}
		}
	}
}

func TestEditsSurviveOnceSaved(t *testing.T) {
	for _, variant := range Platform().Variants {
		for _, e := range sim.Edits {
			r := start(t, sim.Setup{Variant: variant, State: sim.Compliant, Ports: 1})
			before := r.Dump(false)
			if err := r.Edit(e, port0, false); errors.Is(err, sim.ErrNoSuchEdit) {
				continue
			} else if err != nil || r.Dump(false) == before {
				t.Errorf("%s %s changed nothing: %v", variant, e, err)
			}
			r.With(sim.Model.Save)
			edited := r.Dump(false)
			r.Reboot()
			if diff := cmp.Diff(edited, r.Dump(false)); diff != "" {
				t.Errorf("%s %s:\n%s", variant, e, diff)
			}
		}
	}
}

func TestReloadKeepsHalfAContract(t *testing.T) {
	r := start(t, sim.Setup{State: sim.Compliant})
	r.sudo("rm " + siteRule + "; systemctl disable cluster-roce")
	r.reload()
	_, in := r.job()
	testenv.Is(t, "after a reload", in, sim.Ingress{Class: 3, Pauses: -1, MaxIP: 1500, DSCP: 26})
	r.Reboot()
	_, in = r.job()
	testenv.Is(t, "after a reboot", in.Class, 0)
}

func TestReloadHooks(t *testing.T) {
	const match, wants = `ACTION=="add", SUBSYSTEM=="net", DRIVERS=="mlx5_*", `, `ENV{SYSTEMD_WANTS}+="x@%k.service"`
	for _, c := range []struct {
		name, extra, rule string
		restored          bool
	}{
		{"wanted", "", match + wants, true},
		{"still active", "RemainAfterExit=yes", match + wants, false},
		{"bound to the device", "RemainAfterExit=yes\n[Unit]\nBindsTo=sys-subsystem-net-devices-%i.device", match + wants, true},
		{"restarted", "RemainAfterExit=yes", match + `RUN+="/bin/systemctl --no-block restart x@$kernel"`, true},
		{"run without a path", "", match + `RUN+="systemctl start x@%k"`, false},
		{"another driver", "", `DRIVERS=="ice", ` + wants, false},
		{"failing", "ExecStartPre=/bin/false", match + wants, false},
	} {
		r := start(t, sim.Setup{Ports: 1})
		r.sudo("cat >/etc/systemd/system/x@.service <<'E'\n[Service]\nExecStart=/bin/sh -c 'ip link set %i mtu 4200'\n" + c.extra +
			"\nE\ncat >" + rulesDir + "x.rules <<'E'\n" + c.rule + "\nE\nsystemctl start x@IF || true")
		r.reload()
		testenv.Is(t, c.name, strings.Contains(r.Dump(false), "mtu 4200\n"), c.restored)
	}
}

func TestFirmwareAppliesAtBoot(t *testing.T) {
	r := start(t, sim.Setup{Ports: 1})
	r.sudo("mlxconfig -y -d mlx5_0 set CNP_DSCP_P1=4")
	testenv.Is(t, "saved", strings.Contains(r.Dump(true), "CNP_DSCP_P1=4"), true)
	r.reload()
	s, _ := r.job()
	testenv.Is(t, "after a reload", s.CNP.DSCP, 48)
	r.Reboot()
	s, _ = r.job()
	testenv.Is(t, "after a reboot", s.CNP.DSCP, 4)
}
