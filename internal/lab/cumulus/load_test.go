package cumulus

import (
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestRangeKeys(t *testing.T) {
	for key, want := range map[string]string{
		"swp1,4-6,28":        "swp1 swp4 swp5 swp6 swp28",
		"swp1s0-1,swp10s0-1": "swp1s0 swp1s1 swp10s0 swp10s1",
		"0-1,5":              "0 1 5",
		"swp1-2,spine_bond":  "swp1 swp2 spine_bond",
	} {
		names, err := expandKey(key)
		testenv.Is(t, key, err, nil)
		testenv.Is(t, key, strings.Join(names, " "), want)
		testenv.Is(t, "folded", foldKey(names), key)
	}
}

func TestFragments(t *testing.T) {
	for _, config := range []string{
		"nv set qos roce\nnv set interface swp7-8 description 'to gpu'\nnv set system novel thing\nnv config apply\n",
		"- set:\n    qos: {roce: {enable: on}}\n    system: {novel: thing}\n    interface:\n      ? swp7,8\n      : description: to gpu\n",
	} {
		c := start(t, sim.Setup{Config: []byte(config)})
		testenv.Is(t, "protected", c.protected("swp1") && c.protected("swp8"), true)
		c.wantJSON("/interface/swp8/description?rev=startup", `"to gpu"`)
		c.wantJSON("/system/novel?rev=applied", `"thing"`)
	}
	start(t, sim.Setup{Config: []byte("nv set qos roce state enabled")}).wantJSON("/system/version", `{"product-release":"5.15.0"}`)
	for config, words := range map[string]string{
		"nv set qos roce\nnv show system":   "line 2",
		"nv set qos pfc p cable-length 0":   "minimum of 1",
		"nv set system hostname 'unclosed":  "quote",
		"interface Ethernet1/1\n  mtu 9216": "want NVUE",
	} {
		_, err := sim.Start(Platform(), sim.Setup{Config: []byte(config)}, sim.Options{})
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%q: got %v, want %q", config, err, words)
		}
	}
}

func TestRealConfigurations(t *testing.T) {
	load := func(name string) *client {
		c := start(t, sim.Setup{Config: testenv.Capture(t, "cumulus", "config", "era-2-8-9-400-"+name)})
		c.apply(`{"system":{"timezone":"Etc/UTC"}}`)
		return c
	}
	exported, typedIn, oob := load("core-01.5.13.yaml"), load("core-01.5.13.commands.txt"), load("oob-switch-01.no-roce.yaml")
	// The two exports quote an apostrophe in the banner differently.
	const all = "/?rev=applied&filled=false&omit=/system/message/pre-login"
	if d := diff(typedIn.get(all), exported.get(all)); d != nil {
		t.Errorf("the commands differ from the YAML by %s", d)
	}
	exported.wantJSON("/system/product-release", `"5.13.0"`)
	_, watched := exported.meets("swp4s1", 26)
	_, unwatched := exported.meets("swp28s0", 26)
	testenv.Is(t, "watchdog", watched.Watchdog && !unwatched.Watchdog, true)
	testenv.Is(t, "bond member", exported.protected("swp1s0"), true)
	testenv.Is(t, "split port", exported.protected("swp4"), false)
	testenv.Is(t, "no RoCE", oob.protected("swp1"), false)
	oob.wantJSON("/interface/spine_bond/bond/member?rev=applied", `{"swp49-52":{}}`)
}
