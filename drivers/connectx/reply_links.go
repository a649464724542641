package connectx

import (
	"cmp"
	"net/netip"
	"strconv"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/quickjson"
)

// ipLink is an entry of ip -d -j addr show.
type ipLink struct {
	Name   string `json:"ifname"`
	Parent string `json:"link"`
	MTU    int    `json:"mtu"`
	Info   struct {
		Kind string `json:"info_kind"`
	} `json:"linkinfo"`
	Addrs []struct {
		Local     netip.Addr `json:"local"`
		Bits      int        `json:"prefixlen"`
		Temporary bool       `json:"temporary"`
	} `json:"addr_info"`
}

func (l ipLink) prefixes() (all []string) {
	for _, a := range l.Addrs {
		if a.Local.IsGlobalUnicast() && !a.Temporary {
			all = append(all, netip.PrefixFrom(a.Local, a.Bits).String())
		}
	}
	return all
}

// addresses records the addresses of each port or bond. Where it has none and exactly one VLAN on
// it has, that VLAN is the one that carries RoCE.
func (r *reader) addresses(data []byte) {
	var links []ipLink
	if quickjson.Unmarshal(data, &links) != nil {
		return // an ip too old for JSON leaves the addresses unknown
	}
	h := view(r.Config)
	for _, port := range h.ports() {
		base := cmp.Or(h.fact(port, "bond"), port)
		var own []string
		var vlans []ipLink
		for _, l := range links {
			switch {
			case l.Name == base:
				own = l.prefixes()
			case l.Parent == base && l.Info.Kind == "vlan":
				r.Facts[conf.P("upper", base, "vlans", l.Name)] = ""
				if l.prefixes() != nil {
					vlans = append(vlans, l)
				}
			}
		}
		if own == nil && len(vlans) == 1 {
			own = vlans[0].prefixes()
			r.Facts[conf.P("upper", base, "vlan")] = vlans[0].Name
			r.Settings[netPath(vlans[0].Name, "mtu")] = strconv.Itoa(vlans[0].MTU)
		}
		for _, prefix := range own {
			r.Facts[netPath(port, "addr", prefix)] = ""
		}
	}
}

// rdmaLinks reads rdma -j link, and reports whether it was that. Only a paste may add ports: in a
// live read the other netdevs are bonds, or belong to other vendors.
func (r *reader) rdmaLinks(data []byte, pasted bool) (found bool) {
	var links []struct {
		Name   string `json:"ifname"`
		Port   int    `json:"port"`
		State  string `json:"state"`
		Netdev string `json:"netdev"`
	}
	if quickjson.Unmarshal(data, &links) != nil {
		return false
	}
	for _, l := range links {
		if l.Port != 1 || l.Netdev == "" {
			continue
		}
		found = true
		if pasted {
			r.rdmaLink(l.Name, l.State, l.Netdev)
		} else if _, ours := r.Facts[netPath(l.Netdev)]; ours {
			r.Facts[netPath(l.Netdev, "rdma")] = l.Name
		} else {
			r.Facts[conf.P("upper", l.Netdev, "rdma")] = l.Name
		}
	}
	return found
}

func (r *reader) rdmaLink(dev, state, netdev string) {
	r.declare(netdev)
	r.Facts[netPath(netdev, "rdma")], r.Facts[rdmaPath(dev, "state")] = dev, state
}
