package connectx

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
)

// printJSON writes a value on one line.
func printJSON[T any](c *call, value T) {
	_ = json.NewEncoder(&c.out).Encode(value) // plain structs into a buffer
}

type ipAddress struct {
	Family string `json:"family"`
	Local  string `json:"local"`
	Length int    `json:"prefixlen"`
	Scope  string `json:"scope"`
	Label  string `json:"label"`
}

type ipKind struct {
	Kind      string `json:"info_kind,omitempty"`
	SlaveKind string `json:"info_slave_kind,omitempty"`
}

type ipLink struct {
	Index     int         `json:"ifindex"`
	Name      string      `json:"ifname"`
	Flags     []string    `json:"flags"`
	MTU       int         `json:"mtu"`
	Master    string      `json:"master,omitempty"`
	State     string      `json:"operstate"`
	Type      string      `json:"link_type"`
	MAC       string      `json:"address"`
	Kind      ipKind      `json:"linkinfo,omitzero"`
	Addresses []ipAddress `json:"addr_info,omitzero"`
}

func (d *netdev) describe(addresses, details bool) ipLink {
	l := ipLink{Index: d.index, Name: d.name, MTU: d.mtu, MAC: d.mac, State: pick(d.up(), "UP", "DOWN"), Type: pick(d.name == "lo", "loopback", "ether")}
	l.Flags = strings.Fields(pick(!d.down && !d.up(), "NO-CARRIER ", "") + pick(d.name == "lo", "LOOPBACK", "BROADCAST MULTICAST") +
		pick(d.members != nil, " MASTER", "") + pick(d.master != nil, " SLAVE", "") + pick(d.down, "", " UP") + pick(d.up(), " LOWER_UP", ""))
	if d.master != nil {
		l.Master = d.master.name
	}
	if details {
		l.Kind = ipKind{pick(d.members != nil, "bond", ""), pick(d.master != nil, "bond", "")}
	}
	if addresses {
		if l.Addresses = []ipAddress{}; d.address != [4]byte{} {
			l.Addresses = []ipAddress{{"inet", d.ipv4(), 24 + 7*bit(d.pointToPoint) - 16*bit(d.name == "lo"), pick(d.name == "lo", "host", "global"), d.name}}
		}
	}
	return l
}

func ip(c *call) int {
	flags, ok := c.iprouteFlags("jod4p")
	if !ok {
		return 255
	}
	if len(c.args) == 0 || !abbreviates(c.args[0], "link") && !abbreviates(c.args[0], "address") {
		return c.complain(1, "Object \"%s\" is unknown, try \"ip help\".", strings.Join(c.args[:min(1, len(c.args))], ""))
	}
	addresses, words, verb := strings.HasPrefix(c.args[0], "a"), c.args[1:], "show"
	if len(words) > 0 {
		verb, words = words[0], words[1:]
	}
	if len(words) > 1 && words[0] == "dev" {
		words = words[1:]
	}
	devices := c.host.netdevs
	if len(words) > 0 {
		if devices = []*netdev{c.host.netdevNamed(words[0])}; devices[0] == nil {
			return c.complain(1, pick(verb == "set", "Cannot find device \"%s\"", "Device \"%s\" does not exist."), words[0])
		}
	}
	if verb == "set" && !addresses && len(words) > 0 {
		return ipSet(c, devices[0], words[1:])
	}
	if verb != "show" && verb != "list" || len(words) > 1 {
		return c.complain(255, "Command \"%s\" is unknown, try \"ip help\".", strings.Join(c.args[1:], " "))
	}
	var links []ipLink
	c.look(func() {
		for _, d := range devices {
			links = append(links, d.describe(addresses, strings.Contains(flags, "d")))
		}
	})
	if strings.Contains(flags, "j") {
		printJSON(c, links)
		return 0
	}
	oneLine := strings.Contains(flags, "o")
	for _, l := range links {
		if !oneLine || !addresses {
			c.printf("%d: %s: <%s> mtu %d qdisc mq %sstate %s group default qlen 1000%s    link/%s %s brd ff:ff:ff:ff:ff:ff\n", l.Index, l.Name,
				strings.Join(l.Flags, ","), l.MTU, pick(l.Master != "", "master "+l.Master+" ", ""), l.State, pick(oneLine, `\`, "\n"), l.Type, l.MAC)
		}
		for _, a := range l.Addresses {
			c.printf("%s    inet %s/%d scope %s %s%s       valid_lft forever preferred_lft forever\n",
				pick(oneLine, fmt.Sprintf("%d: %s", l.Index, l.Name), ""), a.Local, a.Length, a.Scope, a.Label, pick(oneLine, `\`, "\n"))
		}
	}
	return 0
}

func ipSet(c *call, d *netdev, words []string) int {
	mtu, state := -1, ""
	for i := 0; i < len(words); i++ {
		switch {
		case words[i] == "up" || words[i] == "down":
			state = words[i]
		case words[i] == "mtu" && i+1 < len(words):
			i++
			var err error
			if mtu, err = strconv.Atoi(words[i]); err != nil || mtu < 0 {
				return c.complain(255, "Error: argument \"%s\" is wrong: Invalid \"mtu\" value", words[i])
			}
		default:
			return c.complain(255, "Error: either \"dev\" is duplicate, or \"%s\" is a garbage.", words[i])
		}
	}
	err := c.admin(func() error {
		if mtu >= 0 {
			if err := d.setMTU(mtu); err != nil {
				return err
			}
		}
		if state == "down" && !d.down {
			for _, n := range c.host.nics {
				if n == d.nic || n.master == d {
					c.host.disrupt(sim.Flap, n.name)
				}
			}
		}
		d.down = state == "down" || d.down && state == ""
		return nil
	})
	if err != nil {
		return c.complain(2, "RTNETLINK answers: %v", err)
	}
	return 0
}

func ethtool(c *call) int {
	if len(c.args) == 1 {
		c.args = []string{"", c.args[0]}
	}
	const usage = "ethtool: bad command line argument(s)\nFor more information run ethtool -h"
	if len(c.args) < 2 {
		return c.complain(1, usage)
	}
	d := c.host.netdevNamed(c.args[1])
	if d == nil {
		return c.complain(1, "netlink error: %v", errNoDevice)
	}
	n, status := d.nic, 0
	switch mode := c.args[0]; {
	case mode == "":
		c.look(func() {
			c.printf("Settings for %s:\n\tSpeed: %s\n\tDuplex: Full\n\tLink detected: %s\n", d.name,
				pick(d.up(), fmt.Sprint(d.speed(), "Mb/s"), "Unknown!"), pick(d.up(), "yes", "no"))
		})
	case (mode == "-i" || mode == "--driver") && n == nil:
		c.printf("driver: %s\nversion: %s\nfirmware-version: \nbus-info: \n", pick(d.members != nil, "bonding", "virtio_net"), kernelRelease)
	case mode == "-i" || mode == "--driver":
		c.printf("driver: mlx5_core\nversion: %s\nfirmware-version: %s (%s)\nexpansion-rom-version: \nbus-info: %s\nsupports-statistics: yes\n",
			c.host.driverVersion(), firmwareVersion, boardID, n.bdf())
	case !slices.Contains([]string{"-S", "--statistics", "-a", "--show-pause", "-A", "--pause"}, mode):
		status = c.complain(1, usage)
	case n == nil:
		status = c.complain(1, "netlink error: %v", errUnsupported)
	case mode == "-S" || mode == "--statistics":
		c.out.Grow(4 << 10)
		c.printf("NIC statistics:\n")
		c.look(func() {
			for _, row := range n.statistics() {
				line := append(append(append(c.out.AvailableBuffer(), "     "...), row.name...), ": "...)
				c.out.Write(append(strconv.AppendUint(line, row.value, 10), '\n'))
			}
		})
	case mode == "-a" || mode == "--show-pause":
		c.look(func() {
			c.printf("Pause parameters for %s:\nAutonegotiate:\toff\nRX:\t\t%s\nTX:\t\t%s\n\n", n.name, onOff(n.rxPause), onOff(n.txPause))
		})
	default:
		status = ethtoolPause(c, n, c.args[2:])
	}
	return status
}

func ethtoolPause(c *call, n *nic, words []string) int {
	asked := map[string]string{}
	for pair := range slices.Chunk(words, 2) {
		if len(pair) < 2 || pair[0] != "rx" && pair[0] != "tx" && pair[0] != "autoneg" || pair[1] != "on" && pair[1] != "off" {
			return c.complain(1, "ethtool (-A): unknown parameter '%s'", strings.Join(pair, " "))
		}
		asked[pair[0]] = pair[1]
	}
	err := c.admin(func() error {
		if asked["autoneg"] == "on" {
			return errInvalid
		}
		n.setPause(asked["rx"] == "on" || n.rxPause && asked["rx"] == "", asked["tx"] == "on" || n.txPause && asked["tx"] == "")
		return nil
	})
	if err != nil {
		return c.complain(1, "netlink error: %v", err)
	}
	return 0
}

// abbreviates is how iproute2 matches a keyword.
func abbreviates(typed, keyword string) bool { return typed != "" && strings.HasPrefix(keyword, typed) }
