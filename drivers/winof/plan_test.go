package winof

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/drivers/internal/conformance"
	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// fresh is a factory host that was read, with the reference intent.
func fresh(adapter string) (conf.Config, qos.Intent, *qos.PortIntent) {
	c := blank([]string{adapter})
	c.Facts[adapterPath(adapter, "index")] = "0007"
	in, port := conformance.Reference(device.Host, []string{adapter})
	return c, in, port
}

func plan(t *testing.T, c conf.Config, in qos.Intent) (conf.Config, device.Change) {
	t.Helper()
	realized, err := platform{}.Realize(c, in)
	if err != nil {
		t.Fatal(err)
	}
	return c.With(realized.Settings), diff(t, c, realized.Settings)
}

func diff(t *testing.T, c conf.Config, to conf.Tree) device.Change {
	t.Helper()
	change, err := platform{}.Diff(c, to, nil)
	if err != nil {
		t.Fatal(err)
	}
	return change
}

func text(change device.Change) string { return conformance.Plan{Change: change}.Text() }

func TestRetryLimitNeedsNoRestart(t *testing.T) {
	c, in, port := fresh("M1")
	c, _ = plan(t, c, in)
	port.NIC.Retry = qos.Some(qos.RetryLimit{})
	_, change := plan(t, c, in)
	equal(t, "steps", text(change), `$key = '`+classKey+`\0007'
New-ItemProperty -Path $key -Name 'EXT_QP_MAX_RETRY_LIMIT' -PropertyType DWord -Value 0 -Force
New-ItemProperty -Path $key -Name 'EXT_QP_MAX_RETRY_PERIOD' -PropertyType DWord -Value 0 -Force
`)
	for driver, want := range map[string]device.Disruption{"2.0.21000": device.Flap, "2.10.22000": device.None, "24.7.26520": device.None} {
		c.Facts[adapterPath("M1", "driver")] = driver
		_, change = plan(t, c, in)
		equal(t, driver, change.Disruption(), want)
	}
	port.NIC.Retry = qos.Some(defaultRetry)
	_, change = plan(t, c, in)
	equal(t, "the default", text(change), "")
}

func TestRefusals(t *testing.T) {
	for words, edit := range map[string]func(conf.Config, qos.Intent, *qos.PortIntent){
		"both be zero": func(_ conf.Config, _ qos.Intent, p *qos.PortIntent) { p.NIC.Retry = qos.Some(qos.RetryLimit{Limit: 5}) },
		"from 0 to 65535": func(_ conf.Config, _ qos.Intent, p *qos.PortIntent) {
			p.NIC.Retry = qos.Some(qos.RetryLimit{Limit: 65536, Period: 1})
		},
		"marking of CNPs": func(_ conf.Config, _ qos.Intent, p *qos.PortIntent) { p.NIC.CNPDSCP = qos.Some(46) },
		"force_tos":       func(_ conf.Config, _ qos.Intent, p *qos.PortIntent) { p.NIC.Force = true },
		"one DSCP for a":  func(_ conf.Config, _ qos.Intent, p *qos.PortIntent) { p.Classes[0].DSCP |= qos.DSCPs(34) },
		"data at priority 0 needs a DSCP from 0 to 7, since the adapter is taken to receive DSCP 26 at priority 3": func(_ conf.Config, _ qos.Intent, p *qos.PortIntent) {
			p.Classes[0].Priority = 0
		},
		"must keep some": func(_ conf.Config, _ qos.Intent, p *qos.PortIntent) { p.Classes[0].Bandwidth = qos.Some(100) },
		"Group Policy":   func(c conf.Config, _ qos.Intent, _ *qos.PortIntent) { c.Facts[conf.P(keyActive, "domain")] = "445 5" },
		"does not list":  func(c conf.Config, _ qos.Intent, _ *qos.PortIntent) { delete(c.Settings, adapterPath("M1", keyQoS)) },
	} {
		c, in, port := fresh("M1")
		edit(c, in, port)
		if _, err := (platform{}).Realize(c, in); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	for _, name := range []string{"", "SLOT *", "a’; Stop-Computer", "a\nb"} {
		if _, err := portName(name); err == nil {
			t.Errorf("%q passes as an adapter name", name)
		}
	}
}

func TestClassesMakeRoomFirst(t *testing.T) {
	c, in, _ := fresh("M1")
	c, _ = plan(t, c, in)
	c.Settings[conf.P(keyClass, "lossless-priority-3")], c.Settings[conf.P(keyClass, "video")] = "ETS 20 3", "ETS 70 1,2"
	_, change := plan(t, c, in)
	equal(t, "steps", text(change), `Set-NetQosTrafficClass -Name 'video' -Priority 1,2 -Algorithm ETS -BandwidthPercentage 39
Set-NetQosTrafficClass -Name 'lossless-priority-3' -Priority 3 -Algorithm ETS -BandwidthPercentage 60
`)
}

func TestVolatilePolicyGetsALastingTwin(t *testing.T) {
	c, in, _ := fresh("M1")
	c, _ = plan(t, c, in)
	c.Settings.Remove(keyPolicy)
	putActive(c, policy{"smb", smbDirect, 3}, volatileOwner)
	in.Knobs = qos.Knobs{knobPorts: "5445"}
	_, change := plan(t, c, in)
	equal(t, "steps", text(change), `New-NetQosPolicy -Name 'lossless-rdma-445' -NetDirectPortMatchCondition 445 -PriorityValue8021Action 3
New-NetQosPolicy -Name 'lossless-rdma-5445' -NetDirectPortMatchCondition 5445 -PriorityValue8021Action 3
`)
}

// TestPowerShellParsesEveryScript also shows that an awkward adapter name stays text.
func TestPowerShellParsesEveryScript(t *testing.T) {
	pwsh := testenv.Tool(t, "pwsh")
	c, in, port := fresh(`it's $(Stop-Computer)"; Stop-Computer; '`)
	port.NIC.Retry = qos.Some(qos.RetryLimit{Limit: 9, Period: 2})
	after, forward := plan(t, c, in)
	port.Classes[0].Priority, port.Classes[0].Bandwidth, port.NoPFC = 4, qos.Some(70), qos.Prios(3)
	_, moved := plan(t, after, in)
	files, err := artifacts(c, in)
	if err != nil {
		t.Fatal(err)
	}
	scripts := append(readScripts(readQueries), readScripts(observeQueries())...)
	for _, change := range []device.Change{forward, moved, diff(t, after, c.Settings)} {
		for _, step := range change.Steps {
			scripts = append(scripts, writeScript(step.Text))
		}
	}
	for _, script := range scripts {
		if n := len(commandLine(script)); n > 8191 {
			t.Errorf("a command line has %d characters", n)
		}
	}
	scripts = append(scripts, string(files[0].Data), platform{}.Format(after.Settings), "try { 'control'")
	input, err := json.Marshal(scripts)
	if err != nil {
		t.Fatal(err)
	}
	const parser = `foreach ($s in [Console]::In.ReadToEnd() | ConvertFrom-Json) {
  $errors = $null
  $tree = [Management.Automation.Language.Parser]::ParseInput($s, [ref]$null, [ref]$errors)
  $ran = $tree.FindAll({ $args[0] -is [Management.Automation.Language.CommandAst] -and $args[0].GetCommandName() -eq 'Stop-Computer' }, $true)
  if ($errors -or $ran) { "bad: $s" }
}`
	cmd := exec.CommandContext(t.Context(), pwsh, strings.Fields(commandLine(parser))[1:]...)
	cmd.Stdin = strings.NewReader(string(input))
	cmd.Env = append(cmd.Environ(), "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1")
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "rejected scripts", strings.TrimSpace(string(out)), "bad: try { 'control'")
}
