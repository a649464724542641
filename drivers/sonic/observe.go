package sonic

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	pb "github.com/openconfig/gnmi/proto/gnmi"

	"github.com/lossless-fabric/lossless/drivers/internal/gnmi"
	"github.com/lossless-fabric/lossless/internal/cpu"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/quickjson"
)

const countersDB = "COUNTERS_DB"

// readings is the operational tables. Keys are a port, or port:index; the counters' ports may be aliases.
type readings struct {
	ports, neighbours, members, peers map[string]entry
	port, queue, watchdog, group, sai map[string]entry
}

// fetch gets one value for each path, by the path's last element. What the switch lacks is absent.
func fetch[T entry | map[string]entry](ctx context.Context, c *conn, plain func(string) (T, bool), db string, paths ...[]string) (map[string]T, error) {
	if paths == nil {
		return nil, nil
	}
	request := make([]*pb.Path, len(paths))
	for i, names := range paths {
		request[i] = gnmi.Path("", names...)
	}
	values, err := c.client.Get(ctx, &pb.Path{Target: db}, request...)
	defer cpu.Turn()()
	out := make(map[string]T, len(values))
	for _, v := range values {
		names := gnmi.Names(v.Path)
		value, ok := plain(string(v.JSON))
		var damage error
		if !ok {
			var mixed T
			damage = quickjson.Unmarshal(v.JSON, &mixed)
			value = mixed
		}
		if damage != nil || names == nil {
			return nil, &device.Error{Failure: device.BadReply, Step: "read " + db + "/" + strings.Join(names, "/"), Err: damage}
		}
		out[names[len(names)-1]] = value
	}
	return out, optional(explain(err))
}

// byObject reads the entries of the objects that a name map of COUNTERS_DB lists, by their names.
func (c *conn) byObject(ctx context.Context, nameMap, db, t, keyPrefix string) (map[string]entry, error) {
	found, err := fetch(ctx, c, quickjson.Strings[entry], countersDB, []string{nameMap})
	if err != nil {
		return nil, err
	}
	var paths [][]string
	for _, name := range sortedKeys(found[nameMap]) {
		paths = append(paths, []string{t, keyPrefix + found[nameMap][name]})
	}
	entries, err := fetch(ctx, c, quickjson.Strings[entry], db, paths...)
	out := map[string]entry{}
	for name, oid := range found[nameMap] {
		out[name] = entries[keyPrefix+oid]
	}
	return out, err
}

func (c *conn) Observe(ctx context.Context) (qos.Observation, error) {
	var r readings
	for _, source := range []struct {
		into *map[string]entry
		db   string
		path []string
	}{
		{&r.ports, "APPL_DB", []string{"PORT_TABLE"}},
		{&r.neighbours, "APPL_DB", []string{"LLDP_ENTRY_TABLE"}},
		{&r.members, "APPL_DB", []string{"LAG_MEMBER_TABLE"}},
		{&r.peers, "STATE_DB", []string{"NEIGH_STATE_TABLE"}},
		{&r.port, countersDB, []string{"COUNTERS", "Ethernet*"}},
		{&r.queue, countersDB, []string{"COUNTERS", "Ethernet*", "Queues"}},
		{&r.watchdog, countersDB, []string{"COUNTERS", "Ethernet*", "Pfcwd"}},
	} {
		found, err := fetch(ctx, c, quickjson.Rows[entry], source.db, source.path)
		if err != nil {
			return qos.Observation{}, err
		}
		*source.into = found[source.path[len(source.path)-1]]
	}
	var err error
	if r.group, err = c.byObject(ctx, "COUNTERS_PG_NAME_MAP", countersDB, "COUNTERS", ""); err != nil {
		return qos.Observation{}, err
	}
	if r.sai, err = c.byObject(ctx, "COUNTERS_PORT_NAME_MAP", "ASIC_DB", "ASIC_STATE", "SAI_OBJECT_TYPE_PORT:"); err != nil {
		return qos.Observation{}, err
	}
	return r.observation(), nil
}

func (r readings) observation() qos.Observation {
	var o qos.Observation
	for name, e := range r.ports {
		if !strings.HasPrefix(name, "Ethernet") {
			continue // PortConfigDone and the like
		}
		port := o.Port(name)
		port.Up, port.Speed = qos.If(e["oper_status"] == "up", e["oper_status"] != ""), e.number("speed").V
		if mask, err := strconv.ParseUint(r.sai[name]["SAI_PORT_ATTR_PRIORITY_FLOW_CONTROL"], 0, 8); err == nil {
			port.PFC = qos.Some(qos.PrioSet(mask))
		}
		if peer := r.neighbours[name]; len(peer) > 0 {
			port.Neighbours = []qos.Neighbour{neighbour(peer)}
		}
		r.count(port, name, e["alias"])
	}
	for key, e := range r.members {
		if _, name, _ := strings.Cut(key, ":"); o.Ports[name] != nil && e["status"] != "" {
			o.Ports[name].Bundled = qos.Some(e["status"] == "enabled")
		}
	}
	for _, e := range r.peers {
		o.Adjacencies.Set = true
		if e["state"] == "Established" {
			o.Adjacencies.V++
		}
	}
	return o
}

func neighbour(e entry) qos.Neighbour {
	n := qos.Neighbour{System: e["lldp_rem_sys_name"], Port: e["lldp_rem_port_id"], Chassis: e["lldp_rem_chassis_id"]}
	// 802.1AB port subtypes 3 and 4 are a MAC and a network address, and 7 is often a mere index.
	_, notIndex := strconv.Atoi(n.Port)
	if subtype := e["lldp_rem_port_id_subtype"]; subtype == "3" || subtype == "4" || subtype == "7" && notIndex == nil {
		n.Port = ""
	}
	return n
}

// pfcFields names each priority's pause counters.
var pfcFields = func() (fields [priorities]struct{ rx, tx, rxMicros, txMicros string }) {
	for i := range fields {
		f, pfc := &fields[i], "SAI_PORT_STAT_PFC_"+strconv.Itoa(i)
		f.rx, f.tx, f.rxMicros, f.txMicros = pfc+"_RX_PKTS", pfc+"_TX_PKTS", pfc+"_RX_PAUSE_DURATION_US", pfc+"_TX_PAUSE_DURATION_US"
	}
	return fields
}()

func (r readings) count(port *qos.PortStatus, name, alias string) {
	add := func(counter qos.Counter, index int, e entry, fields ...string) {
		sum, found := uint64(0), false
		for _, field := range fields {
			if text, ok := e[field]; !ok {
				continue
			} else if n, err := strconv.ParseUint(text, 10, 64); err == nil {
				sum, found = sum+n, true
			}
		}
		if found {
			port.Add(counter, index, sum)
		}
	}
	of := func(entries map[string]entry, suffix string) entry {
		if e, ok := entries[cmp.Or(alias, name)+suffix]; ok {
			return e
		}
		return entries[name+suffix]
	}
	own := of(r.port, "")
	add(qos.RxBytes, qos.WholePort, own, "SAI_PORT_STAT_IF_IN_OCTETS")
	add(qos.TxBytes, qos.WholePort, own, "SAI_PORT_STAT_IF_OUT_OCTETS")
	add(qos.LinkErrors, qos.WholePort, own, "SAI_PORT_STAT_IF_IN_ERRORS", "SAI_PORT_STAT_IF_IN_FEC_NOT_CORRECTABLE_FRAMES")
	add(qos.LinkFlaps, qos.WholePort, r.ports[name], "flap_count")
	for i, pfc := range pfcFields {
		n := strconv.Itoa(i)
		queue := of(r.queue, ":"+n)
		add(qos.PrioRxPause, i, own, pfc.rx)
		add(qos.PrioTxPause, i, own, pfc.tx)
		add(qos.PrioRxPauseMicros, i, own, pfc.rxMicros)
		add(qos.PrioTxPauseMicros, i, own, pfc.txMicros)
		add(qos.PrioRxDrops, i, r.group[name+":"+n], "SAI_INGRESS_PRIORITY_GROUP_STAT_DROPPED_PACKETS")
		add(qos.QueueTxBytes, i, queue, "SAI_QUEUE_STAT_BYTES")
		add(qos.QueueDrops, i, queue, "SAI_QUEUE_STAT_DROPPED_PACKETS")
		add(qos.QueueMarks, i, queue, "SAI_QUEUE_STAT_WRED_ECN_MARKED_PACKETS")
		add(qos.QueueWatermark, i, queue, "SAI_QUEUE_STAT_SHARED_WATERMARK_BYTES")
		add(qos.QueueWatchdog, i, of(r.watchdog, ":"+n), "PFC_WD_QUEUE_STATS_DEADLOCK_DETECTED")
	}
}
