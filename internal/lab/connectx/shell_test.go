package connectx

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestShell(t *testing.T) {
	r := start(t, sim.Setup{Ports: 2})
	for script, want := range map[string]string{
		`for d in /sys/class/net/*/device/infiniband/*; do basename "$d"; done`:                                                                        "mlx5_0\nmlx5_1\n",
		`readlink -f /sys/class/net/IF/device; basename $(readlink /sys/class/net/IF/device/driver)`:                                                   "/sys/devices/pci0000:00/0000:03:00.0\nmlx5_core\n",
		`cd /sys/class/net/IF; read m <mtu; echo $m; pwd; cd ..; ls`:                                                                                   "1500\n/sys/class/net/ens1f0np0\neno1\nens1f0np0\nens2f0np0\nlo\n",
		`command -v mlnx_qos; command -v awk || echo none; awk 2>&1 || echo $?`:                                                                        "/usr/bin/mlnx_qos\nnone\nsh: awk: not found\n127\n",
		`printf 'a b:c\n%s\n' x >/tmp/f; echo y >>/tmp/f; grep -vx x /tmp/f | cut -d: -f2 | tr a-z A-Z`:                                                "C\nY\n",
		`echo x >/tmp/g; cat /tmp/g >/tmp/g; cat /tmp/g`:                                                                                               "",
		`printf 'a\nb\nc\na|b\n' >/tmp/g; grep -E 'a|c' /tmp/g; grep 'a|b' /tmp/g; grep -Ex 'a|b' /tmp/g; grep -E 'a\|b|^c' /tmp/g`:                    "a\nc\na|b\na|b\na\nb\nc\na|b\n",
		`echo hi | base64 | base64 -d | tee /tmp/h | head -1; grep -H '\(h\)i' /tmp/h`:                                                                 "hi\n/tmp/h:hi\n",
		`mkdir -p /opt/a/b; echo 'echo $1' >/opt/a/s; [ -x /opt/a/s ] || chmod +x /opt/a/s; mv /opt/a/s /opt/a/b; /opt/a/b/s 7; rm -r /opt/a; ls /opt`: "7\n",
		`echo v=3 >/tmp/i; . /tmp/i; (echo $v) & wait; timeout 5 id -u`:                                                                                "3\n0\n",
		`printf 'id -un\n' | sudo -n sh; echo /nothing/* /etc/hostname/*`:                                                                              "root\n/nothing/* /etc/hostname/*\n",
		`echo 1 2>/dev/null >/sys/class/net/IF/ecn/roce_rp/rpg_gd || echo refused`:                                                                     "refused\n",
	} {
		testenv.Is(t, script, r.sudo(script), want)
	}
}

func TestRealMachineIsOutOfReach(t *testing.T) {
	folder := t.TempDir()
	file := filepath.Join(folder, "real")
	if err := os.WriteFile(file, []byte("#!/bin/sh\necho real\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	r := start(t, sim.Setup{})
	for _, script := range []string{
		"cat F", "F", ". F", "read x <F", "test -e F", "test -x F", "cd D", "ls D/*", "rm F", "echo x >D/new",
		"PATH=D; command -v real", "PATH=D; type real", "PATH=D; command command -v real", "PATH=D; real", "PATH=D; . real", "cat <(echo x)", "[ -O /etc ]", "[[ -G /etc ]]",
	} {
		script = strings.NewReplacer("F", file, "D", folder).Replace(script)
		if out, _, status := r.as(sim.Username, script, ""); status == 0 || out != "" {
			t.Errorf("%s: exit %d, %q", script, status, out)
		}
	}
	left, _ := os.ReadDir(folder)
	testenv.Is(t, "real files", len(left), 1)
}

func TestPrivileges(t *testing.T) {
	r := start(t, sim.Setup{})
	before := r.Dump(false)
	for command, want := range map[string]string{
		"sudo -n true":                       "a password is required",
		"echo x >/etc/nccl.conf":             "Permission denied",
		"cat /etc/shadow":                    "Permission denied",
		"rm /etc/hostname":                   "Permission denied",
		"mkdir " + configfs + "/mlx5_0":      "Permission denied",
		"cma_roce_tos":                       "You must be root",
		"mlnx_qos -i ens1f0np0 --trust dscp": "Netlink error: Operation not permitted (1)",
		"ip link set ens1f0np0 mtu 9000":     "Operation not permitted",
		"mlxconfig -d 03:00.0 q":             "-E- Failed to open the device",
		"systemctl start lldpad":             "authentication required",
	} {
		if out, errs, status := r.as(sim.ReadOnlyUsername, command, ""); status == 0 || !strings.Contains(out+errs, want) {
			t.Errorf("%s: exit %d, %q", command, status, out+errs)
		}
	}
	testenv.Is(t, "dump", r.Dump(false), before)

	r.sudo("echo 'lossless ALL=(ALL) ALL' >" + sudoers)
	out, _, _ := r.as(sim.Username, "sudo -n true || sudo -S -p '' sh", r.Options.Keys.Password+"\nid -u\n")
	testenv.Is(t, "with a password", out, "0\n")
	_, _, status := r.as(sim.Username, "sudo -S true", "wrong\n")
	testenv.Is(t, "with a wrong one", status, 1)
}

func TestWritesAreCounted(t *testing.T) {
	r := start(t, sim.Setup{})
	out := r.sudo("d=" + configfs + "/mlx5_0; mkdir $d; cat $d/ports/1/*; rmdir $d; mlnx_qos -i IF >/tmp/x; cma_roce_tos")
	testenv.Is(t, "configfs", out, "RoCE v2\n0\n0\n")
	testenv.Is(t, "writes of a read", r.Stats().Writes, 0)
	r.sudo("{ echo a; echo b; } >/etc/x; mv /etc/x /etc/y; mlnx_qos -i IF --trust dscp --pfc 0,0,0,1,0,0,0,0")
	testenv.Is(t, "writes", r.Stats().Writes, 3)
}

func TestFaults(t *testing.T) {
	for kind, want := range map[sim.FaultKind]struct {
		status int
		files  string
	}{
		sim.Refuse: {1, ""}, sim.Ignore: {0, "b\n"}, sim.Drop: {-1, ""}, sim.LoseReply: {-1, "a\n"}, sim.Late: {-1, "a\n"}, sim.RebootFault: {-1, ""},
	} {
		r := start(t, sim.Setup{Ports: 1})
		r.Arm(sim.Fault{Kind: kind})
		_, errs, status := r.as(sim.Username, "sudo -n sh -e", "echo a >/opt/a; echo b >/opt/b")
		r.Expire()
		testenv.Is(t, string(kind)+" status", status, want.status)
		testenv.Is(t, string(kind)+" words", strings.Contains(errs, sim.RefusalWords), kind == sim.Refuse)
		testenv.Is(t, string(kind)+" files", r.sudo("cat /opt/* || true"), want.files)
	}
}
