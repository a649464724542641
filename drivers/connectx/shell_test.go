package connectx

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/lossless-fabric/lossless/drivers/internal/conformance"
	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// scratch is a host made of a directory: the real sh behind the real sshd, with stand-in tools.
type scratch struct {
	t      *testing.T
	root   string
	target device.Target
}

const (
	scratchNIC  = "sys/devices/0000:03:00.0/"
	scratchRDMA = "sys/class/infiniband/mlx5_0/"
	scratchCM   = "sys/kernel/config/rdma_cm/mlx5_0/ports/1/"
	hostileName = "a;$(>x)'"
	// A duplicate, a secret and no end to the last line.
	scratchNCCL = "# site\nNCCL_IB_TC=0\nNCCL_NET_API_KEY=hush\nNCCL_IB_TC=1"
)

var scratchFiles = map[string]string{
	"sys/class/net/eth2/mtu": "1500\n", "sys/class/net/eth2/type": "1\n", "sys/class/net/eth2/operstate": "up\n", "sys/class/net/eth2/speed": "400000\n",
	"sys/class/net/eth2/ecn/roce_np/cnp_dscp": "4\n", "sys/class/net/eth2/ecn/roce_np/cnp_802p_prio": "6\n",
	"sys/class/net/" + hostileName + "/device/vendor": "0x15b3\n", "sys/class/net/" + hostileName + "/device/physfn": "",
	scratchNIC + "vendor": "0x15b3\n", scratchNIC + "device": "0x1021\n", scratchNIC + "infiniband/mlx5_0/uevent": "",
	scratchNIC + "current_link_speed": "16.0 GT/s PCIe\n", scratchNIC + "max_link_speed": "32.0 GT/s PCIe\n", scratchNIC + "numa_node": "1\n",
	scratchRDMA + "ports/1/state": "4: ACTIVE\n", scratchRDMA + "ports/1/hw_counters/np_cnp_sent": "9\n",
	scratchRDMA + "ports/1/gids/0": "0000:0000:0000:0000:0000:0000:0000:0000\n", scratchRDMA + "ports/1/gids/5": "0000:0000:0000:0000:0000:ffff:c000:0201\n",
	scratchRDMA + "ports/1/gid_attrs/types/5": "RoCE v2\n", scratchRDMA + "ports/1/gid_attrs/ndevs/5": "eth2\n",
	scratchCM + "default_roce_tos": "0\n", scratchCM + "default_roce_mode": "IB/RoCE v1\n",
	"etc/systemd/system/multi-user.target.wants/site.service": "",
	"etc/site":      "#!/bin/sh\nTOKEN=hush\nmlnx_qos -i eth2 --trust dscp\nmlnx_qos -i $IF --pfc 0,0,0,1,0,0,0,0 # hush\n",
	"etc/nccl.conf": scratchNCCL, "state/trust": "pcp\n", "state/pfc": "0,0,0,0,0,0,0,0\n", "state/pause": "on\n", "state/cable_len": "7\n",
	"state/prio_tc": "1,0,2,3,4,5,6,7\n", "state/tsa": factoryETS.String() + "\n", "state/tcbw": "0,0,0,0,0,0,0,0\n", "state/enabled": "disabled\n",
}

func startScratch(t *testing.T) *scratch {
	sshd := testenv.Tool(t, "sshd")
	// As root, sshd needs the empty directory that its service would have made.
	if os.Getuid() == 0 && os.MkdirAll("/run/sshd", 0o755) != nil {
		testenv.Missing(t, "/run/sshd")
	}
	s := &scratch{t: t, root: t.TempDir()}
	for name, text := range scratchFiles {
		s.write(name, text)
	}
	s.write("etc/systemd/system/site.service", "ExecStart=/bin/sh "+s.path("etc/site")+"\n")
	for prio := range 8 {
		s.write(fmt.Sprint("sys/class/net/eth2/ecn/roce_np/enable/", prio), "1\n")
		s.write(fmt.Sprint("sys/class/net/eth2/ecn/roce_rp/enable/", prio), "0\n")
	}
	testenv.OK(t, os.Symlink(s.path(scratchNIC[:len(scratchNIC)-1]), s.path("sys/class/net/eth2/device")))
	tools, err := os.ReadFile("testdata/tools.sh")
	testenv.OK(t, err)
	s.write("bin/enter", string(tools))
	for tool := range strings.FieldsSeq("id base64 sudo mlnx_qos dcb cma_roce_tos cma_roce_mode ethtool ip rdma pgrep systemctl udevadm modprobe mlxconfig mlxreg lldpctl") {
		testenv.OK(t, os.Symlink("enter", s.path("bin/"+tool)))
	}

	key := func() (string, ssh.PublicKey) {
		_, private, err := ed25519.GenerateKey(nil)
		testenv.OK(t, err)
		block, err := ssh.MarshalPrivateKey(private, "")
		testenv.OK(t, err)
		public, err := ssh.NewPublicKey(private.Public())
		testenv.OK(t, err)
		return string(pem.EncodeToMemory(block)), public
	}
	hostKey, hostPublic := key()
	clientKey, clientPublic := key()
	s.write("ssh/host", hostKey)
	s.write("ssh/authorized", string(ssh.MarshalAuthorizedKey(clientPublic)))
	s.write("ssh/config", fmt.Sprintf("HostKey %[1]s/ssh/host\nAuthorizedKeysFile %[1]s/ssh/authorized\nForceCommand %[1]s/bin/enter\n"+
		"StrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nUsePAM no\nPermitUserRC no\nSetEnv HOME=%[1]s\n", s.root))

	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	testenv.OK(t, err)
	var served sync.WaitGroup
	t.Cleanup(served.Wait)
	t.Cleanup(func() { _ = listener.Close() })
	served.Go(func() {
		for {
			c, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			socket, _ := c.File()
			cmd := exec.CommandContext(t.Context(), sshd, "-i", "-f", s.path("ssh/config"), "-E", s.path("ssh/log"))
			cmd.Stdin, cmd.Stdout = socket, socket
			served.Go(func() { _, _, _ = cmd.Run(), socket.Close(), c.Close() })
		}
	})
	me, err := user.Current()
	testenv.OK(t, err)
	s.target = device.Target{
		Address: listener.Addr().String(), Timeouts: Spec().Timeouts, Trust: device.Trust{Pins: []string{ssh.FingerprintSHA256(hostPublic)}},
		Credential: device.Credential{Username: me.Username, Key: device.Secret(clientKey), Escalate: `pa'ss $word`},
	}
	s.target.Timeouts.Connect = time.Minute
	return s
}

func (s *scratch) path(name string) string { return filepath.Join(s.root, name) }

func (s *scratch) write(name, text string) {
	testenv.OK(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	testenv.OK(s.t, os.WriteFile(s.path(name), []byte(text), 0o700))
}

func (s *scratch) files() map[string]string {
	all := map[string]string{}
	testenv.OK(s.t, fs.WalkDir(os.DirFS(s.root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.HasPrefix(name, "ssh/") {
			data, _ := os.ReadFile(s.path(name))
			all[name] = string(data)
		}
		return err
	}))
	return all
}

func (s *scratch) dial() device.Conn {
	conn, err := Spec().Dial(s.t.Context(), s.target)
	if err != nil {
		log, _ := os.ReadFile(s.path("ssh/log"))
		s.t.Fatalf("%v\n%s", err, log)
	}
	s.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func TestRealShellBehindRealSSHD(t *testing.T) {
	t.Parallel()
	s, ctx, tx := startScratch(t), t.Context(), device.Tx{ID: "lossless-1", Guard: func() error { return nil }}
	was, conn := s.files(), s.dial()
	read := func() (conf.Config, qos.State) {
		c, err := conn.Read(ctx)
		testenv.OK(t, err)
		state, err := Spec().Parse(c)
		testenv.OK(t, err)
		return c, state
	}
	push := func(from conf.Config, to conf.Tree) {
		change, err := Spec().Diff(from, to, nil)
		testenv.OK(t, err)
		testenv.OK(t, conn.Apply(ctx, tx, change))
	}

	before, state := read()
	testenv.Equal(t, view(before).ports(), []string{hostileName, "eth2"})
	testenv.Equal(t, state.Host.NCCL, map[qos.EnvName]string{qos.NCCLTrafficClass: "0"})
	testenv.Equal(t, before.Facts[conf.P("site", "site.service")], "mlnx_qos -i eth2 --trust dscp\nopaque\n")
	nic := state.Port("eth2").NIC
	testenv.Equal(t, *nic.PCIe, qos.PCIe{Address: "0000:03:00.0", Speed: 16, MaxSpeed: 32, NUMA: qos.Some(1)})
	testenv.Equal(t, nic.GIDs, []qos.GID{{Index: 5, Version: 2, Addr: netip.MustParseAddr("192.0.2.1"), Netdev: "eth2"}})
	testenv.Equal(t, nic.NV, []qos.FirmwareSetting{{Name: "USER_PROGRAMMABLE_CC", Current: qos.Some[int64](0), NextBoot: qos.Some[int64](1)}})
	testenv.Equal(t, nic.ZTR, qos.Some(true))

	in, _ := conformance.Reference(device.Host, []string{"eth2"})
	in.Host.NCCL["NCCL_IB_HCA"] = `='$(>x)" \n;*`
	planned, _ := plan(t, before, in)
	push(before, planned.Settings)
	after, state := read()
	testenv.Equal(t, after.Settings, planned.Settings)
	testenv.Equal(t, qos.Check(&state, in), nil)

	seen, err := conn.Observe(ctx)
	testenv.OK(t, err)
	testenv.Equal(t, *seen.Port("eth2"), qos.PortStatus{Up: qos.Some(true), Speed: 400_000, PFC: qos.Some(qos.Prios(3)), Readings: []qos.Reading{
		{Counter: qos.PrioRxPause, Index: 3, Value: 7}, {Counter: qos.NPSent, Index: qos.WholePort, Value: 9}, {Counter: qos.ZTRProbes, Index: qos.WholePort, Value: 42},
	}})

	s.target.Brief = true
	brief, err := s.dial().Observe(ctx)
	testenv.OK(t, err)
	seen.Port("eth2").Readings = seen.Port("eth2").Readings[:2]
	testenv.Equal(t, brief, seen)

	for name, text := range was { // what a reboot loses
		if strings.HasPrefix(name, "sys/") || strings.HasPrefix(name, "state/") && name != "state/enabled" {
			s.write(name, text)
		}
	}
	testenv.OK(t, conn.Apply(ctx, tx, device.Change{Steps: []device.Step{{Op: scriptPath}}}))
	booted, _ := read()
	testenv.Equal(t, booted.Settings, planned.Settings)

	push(booted, before.Settings)
	testenv.Equal(t, s.files(), was)

	s.target.Credential.Escalate = "wrong"
	_, err = s.dial().Read(ctx)
	testenv.Equal(t, device.FailureOf(err), device.BadLogin)

	s.target.Credential.Escalate = ""
	conn = s.dial()
	_, state = read()
	testenv.Equal(t, state.Port("eth2").NIC.CMToS.Set, false)
	testenv.Equal(t, device.FailureOf(conn.Apply(ctx, tx, device.Change{Steps: []device.Step{{Op: "true"}}})), device.Forbidden)
}

func TestLocalRead(t *testing.T) {
	// A stand-in for sh, so that the script sees the scratch tree and not this machine.
	sh, s := testenv.Tool(t, "sh"), startScratch(t)
	s.write("local/sh", fmt.Sprintf("#!%s\nprintf %%s \"$2\" | PATH=%s %s\n", sh, quote(os.Getenv("PATH")), s.path("bin/enter")))
	t.Setenv("PATH", s.path("local"))
	c, err := Spec().Local(t.Context())
	testenv.OK(t, err)
	state, err := Spec().Parse(c)
	testenv.OK(t, err)
	testenv.Equal(t, state.Port("eth2").Trust, qos.TrustPCP)
	testenv.Equal(t, state.Port("eth2").NIC.CNPDSCP, qos.Some(4))
}
