package connectx

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
)

func quoted(s string) []byte { return sim.AppendQuoted(nil, s) }

// lldpctl prints neighbours. The shape of json changes with their number; that of json0 does not.
func lldpctl(c *call, o options) int {
	format := cmp.Or(o.get("f"), "plain")
	if !slices.Contains([]string{"plain", "keyvalue", "json", "json0"}, format) {
		return c.fail(1, "unknown output format \"%s\"", format)
	}
	var found []string
	running := false
	c.look(func() {
		running = c.host.units["lldpd.service"] == active
		for _, n := range c.host.nics {
			link := c.host.box.Link(n.name)
			if !n.up() || link.Peer == "" || len(c.args) > 0 && !slices.Contains(c.args, n.name) {
				continue
			}
			name, peer, port, mac := quoted(n.name), quoted(link.Peer), quoted(link.PeerPort), quoted(link.PeerMAC)
			const heard = `"via":"LLDP","rid":"1","age":"0 day, 00:10:00"`
			var entry string
			switch format {
			case "json":
				entry = fmt.Sprintf(`{%s:{%s,"chassis":{%s:{"id":{"type":"mac","value":%s}}},"port":{"id":{"type":"ifname","value":%s},"ttl":"120"}}}`, name, heard, peer, mac, port)
			case "json0":
				entry = fmt.Sprintf(`{"name":%s,%s,"chassis":[{"id":[{"type":"mac","value":%s}],"name":[{"value":%s}]}],"port":[{"id":[{"type":"ifname","value":%s}],"ttl":[{"value":"120"}]}]}`, name, heard, mac, peer, port)
			case "keyvalue":
				entry = fmt.Sprintf("lldp.%[1]s.via=LLDP\nlldp.%[1]s.chassis.mac=%[2]s\nlldp.%[1]s.chassis.name=%[3]s\nlldp.%[1]s.port.ifname=%[4]s\n", n.name, link.PeerMAC, link.Peer, link.PeerPort)
			default:
				entry = fmt.Sprintf("Interface:    %s, via: LLDP, RID: 1\n  Chassis:\n    ChassisID:    mac %s\n    SysName:      %s\n  Port:\n    PortID:       ifname %s\n", n.name, link.PeerMAC, link.Peer, link.PeerPort)
			}
			found = append(found, entry)
		}
	})
	list := join(found, ",")
	switch {
	case !running:
		return c.fail(1, "unable to connect to socket /run/lldpd.socket: %v", errNoEntry)
	case format == "json0":
		c.printf("{\"lldp\":[{%s}]}\n", pick(found == nil, "", `"interface":[`+list+"]"))
	case format == "json":
		c.printf("{\"lldp\":{%s}}\n", pick(found == nil, "", `"interface":`+pick(len(found) == 1, list, "["+list+"]")))
	default:
		c.printf("%s", join(found, ""))
	}
	return 0
}
