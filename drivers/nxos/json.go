package nxos

import (
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/cpu"
	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/quickjson"
)

// scalar is a value that NX-OS writes sometimes as a string and sometimes as a number.
type scalar string

func (s scalar) count() (uint64, bool) {
	if s == "" {
		return 0, false // spares making an error
	}
	n, err := strconv.ParseUint(strings.TrimSpace(string(s)), 10, 64)
	return n, err == nil
}

// addTo records the value as a counter, if it is a number.
func (s scalar) addTo(port *qos.PortStatus, c qos.Counter, index int) {
	if n, ok := s.count(); ok {
		port.Add(c, index, n)
	}
}

// reply holds the tables of every JSON reply that the driver reads.
type reply struct {
	release, chassis, established string

	interfaces, pfc, network []record
	queuing                  []queuingRow
	policies                 []policyRow
}

// record is a row's fields by name.
type record map[string]scalar

type queuingRow struct {
	name   string
	groups []groupRow
}

type groupRow struct {
	group string
	stats []queueStat
}

type queueStat struct{ kind, units, unicast string }

type policyRow struct {
	kind, direction, attached, defined string
	classes                            []classRow
}

type classRow struct {
	name    string
	actions []record
}

// parseReply reads the first JSON value of text, bare or in an NX-API envelope. A prompt may follow it.
func parseReply(text string) (reply, error) {
	defer cpu.Turn()()
	r := quickjson.NewReader(strings.ReplaceAll(text, "\n", "")) // a terminal wraps long lines in mid-word
	var top reply
	for key := range r.Members() {
		top.read(r, key)
	}
	return top, r.Err()
}

// eachRow calls read at each row. NX-OS writes a lone row without its list.
func eachRow(r *quickjson.Reader, read func(index int)) {
	if r.Kind() == '{' {
		read(0)
		return
	}
	for i := range r.Items() {
		read(i)
	}
}

// table reads the value of a TABLE_ key. field reads those of a row's fields that it knows.
func table[T any](r *quickjson.Reader, field func(row *T, r *quickjson.Reader, key string)) (rows []T) {
	for key := range r.Members() {
		if !strings.HasPrefix(key, "ROW_") {
			continue
		}
		eachRow(r, func(int) {
			if rows == nil {
				rows = make([]T, 0, 8)
			}
			rows = append(rows, *new(T))
			for key := range r.Members() {
				field(&rows[len(rows)-1], r, key)
			}
		})
	}
	return rows
}

func (y *reply) read(r *quickjson.Reader, key string) {
	switch key {
	case "ins_api", "outputs", "body":
		for key := range r.Members() {
			y.read(r, key)
		}
	case "output":
		eachRow(r, func(index int) {
			if index == 0 {
				y.read(r, "body")
			}
		})
	case "nxos_ver_str":
		y.release = r.Text()
	case "chassis_id":
		y.chassis = r.Text()
	case "totalestablishedpeers":
		y.established = r.Text()
	case "TABLE_interface":
		y.interfaces = table(r, (*record).readInterface)
	case "TABLE_module":
		table(r, y.readModule)
	case "TABLE_xpmap":
		y.network = table(r, (*record).read)
	case "TABLE_pmap":
		y.policies = table(r, (*policyRow).read)
	}
}

func (y *reply) readModule(_ *struct{}, r *quickjson.Reader, key string) {
	switch key {
	case "TABLE_pfc_interface":
		y.pfc = append(y.pfc, table(r, (*record).read)...)
	case "TABLE_queuing_interface":
		y.queuing = append(y.queuing, table(r, (*queuingRow).read)...)
	}
}

func (row *record) read(r *quickjson.Reader, key string) {
	if *row == nil {
		*row = make(record, 24)
	}
	(*row)[key] = scalar(r.Text())
}

// readInterface keeps few of a port's 80 or so fields.
func (row *record) readInterface(r *quickjson.Reader, key string) {
	switch key {
	case "interface", "state", "eth_mtu", "eth_bw", "eth_bundle", "eth_inbytes", "eth_outbytes", "eth_crc", "eth_reset_cntr":
		row.read(r, key)
	}
}

func (row *queuingRow) read(r *quickjson.Reader, key string) {
	switch key {
	case "if_name_str":
		row.name = r.Text()
	case "TABLE_qosgrp_egress_stats":
		row.groups = table(r, (*groupRow).read)
	}
}

func (row *groupRow) read(r *quickjson.Reader, key string) {
	switch key {
	case "eq-qosgrp":
		row.group = r.Text()
	case "TABLE_qosgrp_egress_stats_entry":
		row.stats = table(r, (*queueStat).read)
	}
}

func (row *queueStat) read(r *quickjson.Reader, key string) {
	switch key {
	case "eq-stat-type":
		row.kind = r.Text()
	case "eq-stat-units":
		row.units = r.Text()
	case "eq-uc-stat-value":
		row.unicast = r.Text()
	}
}

func (row *policyRow) read(r *quickjson.Reader, key string) {
	switch key {
	case "yqos-or-q":
		row.kind = r.Text()
	case "in-or-out":
		row.direction = r.Text()
	case "pmap-name":
		row.attached = r.Text()
	case "pmap-name-out":
		row.defined = r.Text()
	case "TABLE_cmap":
		row.classes = table(r, (*classRow).read)
	}
}

func (row *classRow) read(r *quickjson.Reader, key string) {
	switch key {
	case "cmap-name":
		row.name = r.Text()
	case "TABLE_action":
		row.actions = table(r, (*record).read)
	}
}
