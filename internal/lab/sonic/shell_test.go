package sonic

import (
	"testing"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestCommands(t *testing.T) {
	r := start(t, sim.Setup{Variant: "202411"})
	for _, c := range []struct {
		command, stdin, want string
		status               int
	}{
		{"show version", "", "HwSKU: ACS-SN5600", 0},
		{"cat /etc/sonic/sonic_version.yml", "", "build_version: '20241110.22'", 0},
		{`sonic-db-cli CONFIG_DB hset 'T|a b' f 'it'\''s $x' g 2 && sonic-db-cli CONFIG_DB hgetall "T|a b"`, "", "2\n{'f': 'it's $x', 'g': '2'}", 0},
		{"sonic-db-cli CONFIG_DB hdel 'T|a b' f g; sonic-db-cli CONFIG_DB exists 'T|a b'", "", "2\n0", 0},
		{"sonic-db-cli CONFIG_DB del 'PFC_WD|Ethernet4' 'PFC_WD|none'", "", "1\n", 0},
		{"sonic-db-cli CONFIG_DB hgetall QUEUE|Ethernet0", "", "Ethernet0: command not found", 127},
		{"config save -y", "", "Root privileges", 1},
		{"f=$(mktemp) && cat >$f && test -r $f && sudo config load -y $f && rm $f && sonic-cfggen -d --print-data",
			`{"WRED_PROFILE":{"NEW":{"ecn":"ecn_green"}}}`, `"ecn_green"`, 0},
		{"sudo config apply-patch /dev/stdin", `[{"op":"remove","path":"/WRED_PROFILE/NEW"}]`, "WRED_PROFILE table is illegal", 2},
		{"sudo config apply-patch -d /dev/stdin", `[{"op":"remove","path":"/QUEUE/Ethernet0|0"}]`, `/admin_status","value":"down"`, 0},
		{"sudo config checkpoint a && sudo sh -c 'config interface shutdown Ethernet0; config rollback a' && sonic-cfggen -d -v PORT.Ethernet0.admin_status",
			"", "successfully.\nup\n", 0},
	} {
		out, status := r.run(c.command, c.stdin)
		has(t, out, c.want)
		testenv.Is(t, c.command, status, c.status)
	}
}

func TestDirectWrites(t *testing.T) {
	const write = "sonic-db-cli CONFIG_DB hset 'PORT_QOS_MAP|Ethernet0' pfc_enable 3"
	r := start(t, sim.Setup{})
	before := r.mustRun("cat /etc/sonic/config_db.json")
	r.mustRun(write)
	testenv.Is(t, "disruptions", len(r.bench.TakeHits()), 0)
	testenv.Is(t, "groups", r.mustRun("sonic-db-cli CONFIG_DB keys 'BUFFER_PG|Ethernet0|3*'"), "BUFFER_PG|Ethernet0|3\nBUFFER_PG|Ethernet0|3-4\n")
	testenv.Is(t, "not saved", r.Dump(true) == before, true)
	r.mustRun("sudo config save -y")
	has(t, r.Dump(true), `"pfc_enable": "3",`)
	r.mustRun(write + ",4")
	for kind, want := range map[sim.FaultKind]int{sim.Refuse: 1, sim.Ignore: 0, sim.Drop: -1} {
		r.Arm(sim.Fault{Kind: kind})
		_, status := r.run(write, "")
		testenv.Is(t, string(kind), status, want)
	}
	r.user = sim.ReadOnlyUsername
	_, status := r.run(write, "")
	testenv.Is(t, "read-only user", status, 1)
	testenv.Is(t, "as before, less the residue", r.Dump(false) == before, true)
}
