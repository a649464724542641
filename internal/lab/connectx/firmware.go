package connectx

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const prioMask = "ROCE_CC_PRIO_MASK_P1"

// firmwareKey is one mlxconfig setting. Its labels, if any, name its values from 0.
type firmwareKey struct {
	name          string
	initial, high int
	labels        []string
}

var firmwareKeys = sync.OnceValue(func() []firmwareKey {
	boolean, lldp := []string{"False", "True"}, []string{"OFF", "MANDATORY", "ALL"}
	keys := []firmwareKey{
		{"NUM_OF_VFS", 8, 127, nil}, {"SRIOV_EN", 1, 1, boolean}, {"LINK_TYPE_P1", 2, 2, []string{"", "IB", "ETH"}},
		{"USER_PROGRAMMABLE_CC", 0, 1, boolean}, {"ROCE_CC_LEGACY_DCQCN", 1, 1, boolean}, {prioMask, 255, 255, nil},
		{"LLDP_NB_DCBX_P1", 0, 1, boolean}, {"LLDP_NB_RX_MODE_P1", 0, 2, lldp}, {"LLDP_NB_TX_MODE_P1", 0, 2, lldp},
		{"ROCE_RTT_RESP_DSCP_P1", 0, 63, nil}, {"ROCE_RTT_RESP_DSCP_MODE_P1", 0, 2, []string{"DEVICE_DEFAULT", "FIXED_VALUE", "RTT_REQUEST"}},
		{"DCBX_IEEE_P1", 1, 1, boolean}, {"DCBX_CEE_P1", 1, 1, boolean}, {"DCBX_WILLING_P1", 1, 1, boolean},
	}
	for _, p := range ccParams {
		if key := (firmwareKey{p.firmwareName(), p.initial, p.high, nil}); p.sysfs != "" {
			if p.high == 1 {
				key.labels = boolean
			}
			keys = append(keys, key)
		}
	}
	return keys
})

func findFirmwareKey(name string) (firmwareKey, bool) {
	keys := firmwareKeys()
	if i := slices.IndexFunc(keys, func(k firmwareKey) bool { return k.name == name }); i >= 0 {
		return keys[i], true
	}
	return firmwareKey{}, false
}

// firmware reads a setting from n.current or n.next.
func (n *nic) firmware(values map[string]int, name string) int {
	key, _ := findFirmwareKey(name)
	return key.in(values)
}

func (k firmwareKey) in(values map[string]int) int {
	if v, ok := values[k.name]; ok {
		return v
	}
	return k.initial
}

func (k firmwareKey) show(v int) string {
	if k.labels == nil {
		return strconv.Itoa(v)
	}
	return fmt.Sprintf("%s(%d)", k.labels[v], v)
}

// card opens a device for the firmware tools, by PCI address or RDMA name.
func (c *call) card(name string) *nic {
	for _, n := range c.host.nics {
		if c.user == root && !c.host.lockedDown() && (name == n.bdf() || "0000:"+name == n.bdf() || name == n.rdma.name) {
			return n
		}
	}
	c.printf("-E- Failed to open the device\n")
	return nil
}

// toolError prints as the firmware tools do, on standard output.
func (c *call) toolError(format string, args ...any) int {
	c.printf("-E- "+format+"\n", args...)
	return 3
}

func mlxconfig(c *call, o options) int {
	n := c.card(o.get("d"))
	if n == nil {
		return 3
	}
	verb, keys, values := c.args[0], []firmwareKey(nil), []string(nil)
	for _, word := range c.args[1:] {
		name, value, _ := strings.Cut(word, "=")
		key, ok := findFirmwareKey(name)
		if !ok {
			return c.toolError("The Device doesn't support %s parameter", name)
		}
		keys, values = append(keys, key), append(values, value)
	}
	if verb == "s" || verb == "set" {
		return mlxconfigSet(c, n, keys, values, o.has("y"))
	}
	if verb != "q" && verb != "query" {
		return c.toolError("Invalid argument: %s", verb)
	}
	if keys == nil {
		keys = firmwareKeys()
	}
	c.printf("\nDevice #1:\n----------\n\nDevice type:        ConnectX7\nName:               MCX75310AAS-NEA_Ax\nDevice:             %s\n\n", o.get("d"))
	c.printf("Configurations:                                      %sNext Boot\n", pick(o.has("e"), "Default             Current             ", ""))
	c.look(func() {
		starred := false
		for _, k := range keys {
			current, next := k.in(n.current), k.in(n.next)
			if !o.has("e") {
				c.printf("        %-44s %-20s\n", k.name, k.show(next))
				continue
			}
			differs := next != current || next != k.initial
			starred = starred || differs
			c.printf("%-7s %-44s %-19s %-19s %-20s\n", pick(differs, "*", ""), k.name, k.show(k.initial), k.show(current), k.show(next))
		}
		if starred {
			c.printf("The '*' shows parameters with next value different from default/current value.\n")
		}
	})
	return 0
}

func mlxconfigSet(c *call, n *nic, keys []firmwareKey, values []string, confirmed bool) int {
	numbers := make([]int, len(keys))
	for i, k := range keys {
		v, err := upTo(k.high)(values[i])
		if err != nil {
			v = slices.IndexFunc(k.labels, func(label string) bool { return label != "" && strings.EqualFold(label, values[i]) })
		}
		if numbers[i] = v; v < 0 {
			return c.toolError("Bad value %q for %s", values[i], k.name) // invented
		}
	}
	if !confirmed {
		return c.toolError("Aborted by user.")
	}
	err := c.change(func() error {
		if n.next == nil {
			n.next = map[string]int{}
		}
		for i, k := range keys {
			if n.next[k.name] = numbers[i]; numbers[i] == k.initial {
				delete(n.next, k.name)
			}
		}
		return nil
	})
	if err != nil {
		return c.toolError("Failed to set configuration: %v", err)
	}
	c.printf("Applying... Done!\n-I- Please reboot machine to load new configurations.\n")
	return 0
}
