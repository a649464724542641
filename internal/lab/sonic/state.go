package sonic

import (
	"cmp"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
)

// database returns one of the switch's databases. All but CONFIG_DB are worked out when asked for,
// and may leave out large parts that none of the paths can reach.
func (d *device) database(name string, paths [][]string) database {
	switch name {
	case "APPL_DB":
		db := d.applDB()
		if !allWithin(paths, "PORT_TABLE") && !allWithin(paths, "LLDP_ENTRY_TABLE") && !allWithin(paths, "LAG_MEMBER_TABLE") {
			d.publishBuffers(db)
		}
		return db
	case "STATE_DB":
		return d.stateDB()
	case "COUNTERS_DB":
		var kinds []int
		for _, names := range paths {
			kinds = append(kinds, countedKinds(names)...)
		}
		return d.countersDB(slices.Compact(kinds)...)
	case "ASIC_DB":
		return d.asicDB(!allWithin(paths, "ASIC_STATE", "SAI_OBJECT_TYPE_PORT:"))
	}
	return d.running.db
}

// allWithin reports whether every path has elements that start with these.
func allWithin(paths [][]string, starts ...string) bool {
	return !slices.ContainsFunc(paths, func(names []string) bool {
		return !slices.EqualFunc(names[:min(len(names), len(starts))], starts, strings.HasPrefix)
	})
}

func upOrDown(up bool) string {
	if up {
		return "up"
	}
	return "down"
}

func (d *device) lagUp(lag string) bool {
	return isUp(d.running.db["PORTCHANNEL"][lag]) && slices.ContainsFunc(d.members(lag), d.operUp)
}

func (d *device) applDB() database {
	db := database{}
	for _, port := range d.ports {
		up, link := d.operUp(port), d.box.Link(port)
		db.put("PORT_TABLE", port, d.running.db["PORT"][port].with(
			"oper_status", upOrDown(up), "mtu", strconv.Itoa(d.mtu(port)), "flap_count", count(d.box.Counters(port).Flaps)))
		if up && link.Peer != "" {
			db.put("LLDP_ENTRY_TABLE", port, neighbour(link.Peer, link.PeerPort, link.PeerMAC))
		}
		if lag := d.lagOf(port); lag != "" {
			db.put("LAG_MEMBER_TABLE", lag+":"+port, hash{"status": map[bool]string{true: "enabled", false: "disabled"}[up]})
		}
	}
	db.put("PORT_TABLE", "PortConfigDone", hash{"count": strconv.Itoa(len(d.ports))})
	db.put("PORT_TABLE", "PortInitDone", hash{"lanes": "0"})
	db.put("LLDP_ENTRY_TABLE", "eth0", neighbour("oob.example.net", "ethernet1/1/3", "02:00:00:00:ff:01"))
	db.put("LLDP_LOC_CHASSIS", "", hash{
		"lldp_loc_sys_name": d.running.db.metadata("hostname"), "lldp_loc_chassis_id": d.running.db.metadata("mac"),
		"lldp_loc_chassis_id_subtype": "4",
		"lldp_loc_sys_desc":           "SONiC Software Version: SONiC." + d.build + " - HwSku: " + d.running.db.metadata("hwsku"),
	})
	for lag, h := range d.running.db["PORTCHANNEL"] {
		db.put("LAG_TABLE", lag, hash{"admin_status": upOrDown(isUp(h)), "oper_status": upOrDown(d.lagUp(lag)), "mtu": strconv.Itoa(mtuOf(h))})
	}
	return db
}

func neighbour(name, port, mac string) hash {
	return hash{
		"lldp_rem_sys_name": name, "lldp_rem_port_id": port, "lldp_rem_port_id_subtype": "5", "lldp_rem_port_desc": port,
		"lldp_rem_chassis_id": mac, "lldp_rem_chassis_id_subtype": "4", "lldp_rem_index": "1", "lldp_rem_man_addr": "",
	}
}

func (d *device) stateDB() database {
	db, config := database{}, d.running.db
	for _, port := range d.ports {
		h := hash{"state": "ok", "admin_status": upOrDown(isUp(config["PORT"][port])), "netdev_oper_status": upOrDown(d.operUp(port)), "speed": "N/A"}
		if d.operUp(port) {
			h["speed"] = strconv.Itoa(d.box.Link(port).Speed)
		}
		db.put("PORT_TABLE", port, h)
	}
	db.put("MGMT_PORT_TABLE", "eth0", hash{"oper_status": "up"})
	for lag := range config["PORTCHANNEL"] {
		db.put("LAG_TABLE", lag, hash{"state": "ok", "oper_status": upOrDown(d.lagUp(lag))})
	}
	owners := map[string]string{}
	for _, name := range []string{"INTERFACE", "PORTCHANNEL_INTERFACE"} {
		for key := range config[name] {
			owner, prefix, _ := strings.Cut(key, "|")
			address, _, _ := strings.Cut(prefix, "/")
			owners[address] = owner
		}
	}
	for peer, h := range config["BGP_NEIGHBOR"] {
		owner, state := owners[h["local_addr"]], "Active"
		if slices.ContainsFunc(append(d.members(owner), owner), d.facesSwitch) {
			state = "Established"
		}
		db.put("NEIGH_STATE_TABLE", peer, hash{"state": state, "peerType": "e-BGP"})
	}
	return db
}

func (d *device) facesSwitch(port string) bool {
	return d.operUp(port) && d.box.Link(port).Peer != "" && !d.box.Link(port).PeerIsHost
}

func count(n uint64) string { return strconv.FormatUint(n, 10) }

// The SAI object types, which lead each object's id.
const (
	saiPort      = 0x01
	saiWRED      = 0x13
	saiMap       = 0x14
	saiQueue     = 0x15
	saiScheduler = 0x16
	saiGroup     = 0x1a
)

func oid(kind, n int) string {
	return string(strconv.AppendInt(append(make([]byte, 0, 24), "oid:0x"...), int64(kind)<<48+int64(n)+2, 16))
}

// objects is what COUNTERS_DB calls the ports and their queues and priority groups.
type objects struct{ ports, queues, groups hash }

// nameMaps holds them by the list of ports, which many switches share.
var nameMaps, _ = lru.New[string, objects](16)

func (d *device) objects() objects {
	list := strings.Join(d.ports, ",")
	o, ok := nameMaps.Get(list)
	if ok {
		return o
	}
	o = objects{hash{}, hash{}, hash{}}
	for i, port := range d.ports {
		o.ports[port] = oid(saiPort, i)
		for n := range 8 {
			name := port + ":" + strconv.Itoa(n)
			o.queues[name], o.groups[name] = oid(saiQueue, 8*i+n), oid(saiGroup, 8*i+n)
		}
	}
	nameMaps.Add(list, o)
	return o
}

// countersDB has the name maps, and the counters of the given kinds of object.
func (d *device) countersDB(kinds ...int) database {
	o := d.objects()
	db := database{"COUNTERS_PORT_NAME_MAP": {"": o.ports}, "COUNTERS_QUEUE_NAME_MAP": {"": o.queues}, "COUNTERS_PG_NAME_MAP": {"": o.groups}}
	if kinds == nil {
		return db
	}
	db["COUNTERS"] = make(table, 8*len(d.ports))
	for i, port := range d.ports {
		c := d.box.Counters(port)
		if slices.Contains(kinds, saiPort) {
			db.put("COUNTERS", o.ports[port], portCounters(c))
		}
		var watched uint8
		if slices.Contains(kinds, watchedQueue) {
			watched = mask(d.asic.db["PFC_WD"][port]["queues"])
		}
		for n := range 8 {
			if slices.Contains(kinds, saiQueue) || watched>>n&1 == 1 {
				queue := oid(saiQueue, 8*i+n)
				db.put("COUNTERS", queue, d.queueCounters(port, n, c.Queue[n]))
				db.put("PERIODIC_WATERMARKS", queue, hash{"SAI_QUEUE_STAT_SHARED_WATERMARK_BYTES": count(c.Queue[n].Watermark)})
			}
			if p := c.Prio[n]; slices.Contains(kinds, saiGroup) {
				db.put("COUNTERS", oid(saiGroup, 8*i+n), hash{
					"SAI_INGRESS_PRIORITY_GROUP_STAT_DROPPED_PACKETS": count(p.RxDrops), "SAI_INGRESS_PRIORITY_GROUP_STAT_BYTES": count(p.RxBytes),
				})
			}
		}
	}
	return db
}

// watchedQueue stands for those queues that have the watchdog.
const watchedQueue = -saiQueue

// countedKinds lists the kinds of object that a path into COUNTERS_DB can reach.
func countedKinds(names []string) []int {
	switch {
	case len(names) == 1 && strings.HasSuffix(names[0], "_NAME_MAP"):
		return nil
	case len(names) < 2 || names[0] != "COUNTERS":
	case len(names) == 2 && names[1] == "Ethernet*":
		return []int{saiPort}
	case len(names) == 3 && names[2] == "Queues":
		return []int{saiQueue}
	case len(names) == 3 && names[2] == "Pfcwd":
		return []int{watchedQueue}
	case strings.HasPrefix(names[1], strings.TrimSuffix(oid(saiGroup, 0), "000000000002")):
		return []int{saiGroup}
	}
	return []int{saiPort, saiQueue, saiGroup}
}

var pfcStats = func() (names [8][4]string) {
	for n := range names {
		pfc := "SAI_PORT_STAT_PFC_" + strconv.Itoa(n)
		names[n] = [4]string{pfc + "_RX_PKTS", pfc + "_TX_PKTS", pfc + "_RX_PAUSE_DURATION_US", pfc + "_TX_PAUSE_DURATION_US"}
	}
	return names
}()

func portCounters(c sim.Counters) hash {
	h := make(hash, 40)
	h["SAI_PORT_STAT_IF_IN_OCTETS"], h["SAI_PORT_STAT_IF_OUT_OCTETS"] = count(c.RxBytes), count(c.TxBytes)
	h["SAI_PORT_STAT_IF_IN_ERRORS"], h["SAI_PORT_STAT_IF_OUT_ERRORS"] = count(c.CRCErrors), "0"
	h["SAI_PORT_STAT_ETHER_STATS_CRC_ALIGN_ERRORS"] = count(c.CRCErrors)
	var discards, drops uint64
	for n, p := range c.Prio {
		names := &pfcStats[n]
		h[names[0]], h[names[1]], h[names[2]], h[names[3]] = count(p.RxPause), count(p.TxPause), count(p.RxPauseMicros), count(p.TxPauseMicros)
		discards, drops = discards+p.RxDrops, drops+c.Queue[n].Drops
	}
	h["SAI_PORT_STAT_IF_IN_DISCARDS"], h["SAI_PORT_STAT_IF_OUT_DISCARDS"] = count(discards), count(drops)
	return h
}

func (d *device) queueCounters(port string, n int, q sim.QueueCounters) hash {
	stats := hash{
		"SAI_QUEUE_STAT_PACKETS": count(q.TxPackets), "SAI_QUEUE_STAT_BYTES": count(q.TxBytes),
		"SAI_QUEUE_STAT_DROPPED_PACKETS": count(q.Drops), "SAI_QUEUE_STAT_SHARED_WATERMARK_BYTES": count(q.Watermark),
	}
	if d.running.db["FLEX_COUNTER_TABLE"]["WRED_ECN_QUEUE"]["FLEX_COUNTER_STATUS"] == "enable" {
		stats["SAI_QUEUE_STAT_WRED_ECN_MARKED_PACKETS"] = count(q.Marks)
	}
	if watchdog := d.asic.db["PFC_WD"][port]; mask(watchdog["queues"])>>n&1 == 1 {
		stats = stats.with("PFC_WD_STATUS", "operational", "PFC_WD_ACTION", cmp.Or(watchdog["action"], "drop"),
			"PFC_WD_DETECTION_TIME", strconv.Itoa(1000*number(watchdog["detection_time"])),
			"PFC_WD_RESTORATION_TIME", strconv.Itoa(1000*number(watchdog["restoration_time"])),
			"PFC_WD_QUEUE_STATS_DEADLOCK_DETECTED", count(q.Watchdog), "PFC_WD_QUEUE_STATS_DEADLOCK_RESTORED", count(q.Watchdog))
	}
	return stats
}

// asicDB shows what orchagent accepted. Objects have no names there, only ids.
func (d *device) asicDB(queues bool) database {
	db := database{}
	put := func(kind, id string, h hash) { db.put("ASIC_STATE", "SAI_OBJECT_TYPE_"+kind+":"+id, h) }
	named := func(kind int, name string) string {
		if name == "" {
			return "oid:0x0"
		}
		return oid(kind, int(crc32.ChecksumIEEE([]byte(name))>>8))
	}
	for name, h := range d.asic.db["WRED_PROFILE"] {
		attributes := hash{"SAI_WRED_ATTR_WEIGHT": "0"}
		for field, value := range h {
			if field == "ecn" {
				field, value = "ecn_mark_mode", "SAI_ECN_MARK_MODE_"+strings.ToUpper(strings.TrimPrefix(value, "ecn_"))
			}
			attributes["SAI_WRED_ATTR_"+strings.ToUpper(strings.TrimPrefix(field, "wred_"))] = value
		}
		put("WRED", named(saiWRED, name), attributes)
	}
	for name, h := range d.asic.db["SCHEDULER"] {
		put("SCHEDULER", named(saiScheduler, name), hash{
			"SAI_SCHEDULER_ATTR_SCHEDULING_TYPE":   "SAI_SCHEDULING_TYPE_" + cmp.Or(h["type"], "WRR"),
			"SAI_SCHEDULER_ATTR_SCHEDULING_WEIGHT": cmp.Or(h["weight"], "1"),
		})
	}
	for i, port := range d.ports {
		config, qos := d.running.db["PORT"][port], d.asic.db["PORT_QOS_MAP"][port]
		put("PORT", oid(saiPort, i), hash{
			"NULL": "NULL", "SAI_PORT_ATTR_ADMIN_STATE": strconv.FormatBool(isUp(config)), "SAI_PORT_ATTR_SPEED": config["speed"],
			"SAI_PORT_ATTR_MTU":                   strconv.Itoa(d.mtu(port) + 22), // header, tag and FCS
			"SAI_PORT_ATTR_PRIORITY_FLOW_CONTROL": strconv.Itoa(int(mask(qos["pfc_enable"]))),
			"SAI_PORT_ATTR_QOS_DSCP_TO_TC_MAP":    named(saiMap, qos["dscp_to_tc_map"]),
		})
		for n := 0; queues && n < 8; n++ {
			put("QUEUE", oid(saiQueue, 8*i+n), hash{
				"NULL": "NULL", "SAI_QUEUE_ATTR_TYPE": "SAI_QUEUE_TYPE_UNICAST", "SAI_QUEUE_ATTR_INDEX": strconv.Itoa(n),
				"SAI_QUEUE_ATTR_WRED_PROFILE_ID": named(saiWRED, d.asic.db["QUEUE"][slot(port, n)]["wred_profile"]),
			})
		}
	}
	return db
}
