package sonic

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/quickjson"
)

// object is a JSON object whose members are still to be read.
type object = map[string]json.RawMessage

var (
	versionLine = regexp.MustCompile(`(?m)^\s*(?:SONiC Software Version|build_version): *'?([\w.+-]+)`)
	// A document starts a line; the bracket of an array must not be a log prefix such as [sudo].
	documentStart = regexp.MustCompile(`(?m)^[ \t]*(?:\{|\[\s*\{)`)
)

// Decode reads config_db.json and its fragments, Redis dumps and gNMI replies. Later files win.
func (platform) Decode(files []device.File) (conf.Config, error) {
	d := database{}
	var names []string
	for _, f := range files {
		if err := d.readFile(f.Data); err != nil {
			return conf.Config{}, fmt.Errorf("%s: %w", f.Name, err)
		}
		names = append(names, f.Name)
	}
	if !d.configured() {
		return conf.Config{}, fmt.Errorf("%s: no port, QoS or buffer table of SONiC's CONFIG_DB: give config_db.json or the output of `show runningconfiguration all`", strings.Join(names, ", "))
	}
	return d.config(), nil
}

func (d database) configured() bool {
	return len(d[ports]) > 0 || slices.ContainsFunc(qosTables, func(t table) bool { return len(d[t]) > 0 })
}

var tableMention = regexp.MustCompile(`"(DEVICE_METADATA|PORT|PORT_QOS_MAP|DSCP_TO_TC_MAP|TC_TO_QUEUE_MAP|WRED_PROFILE|SCHEDULER|QUEUE|PFC_WD|CABLE_LENGTH|BUFFER_(POOL|PROFILE|PG))("\s*:\s*\{|\|[^"\n]+"\s*:\s*\{)|(?:"|/|:)CONFIG_DB(?:"|/)`)

func detect(f device.File) int {
	if !tableMention.Match(f.Data) {
		return 0
	}
	d := database{}
	if err := d.readFile(f.Data); err != nil {
		return 20 // probably ours, and damaged: Decode says where
	}
	if !d.configured() {
		return 0
	}
	return 90
}

func (d database) readFile(data []byte) error {
	if m := versionLine.FindSubmatch(data); m != nil {
		d.set(system, "localhost", "version", string(m[1]))
	}
	if textReply.Match(data) {
		return d.readTextReplies(data)
	}
	for offset := 0; ; {
		at := documentStart.FindIndex(data[offset:])
		if at == nil {
			return nil
		}
		offset += at[0]
		decoder := json.NewDecoder(bytes.NewReader(data[offset:]))
		var document json.RawMessage
		if err := decoder.Decode(&document); err != nil {
			end := len(data)
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				end = min(end, offset+int(syntax.Offset))
			}
			return fmt.Errorf("line %d: damaged or cut-off JSON: %w", 1+bytes.Count(data[:end], []byte("\n")), err)
		}
		if err := d.readDocument(document); err != nil {
			return err
		}
		offset += int(decoder.InputOffset())
	}
}

func (d database) readDocument(document json.RawMessage) error {
	var list []object
	if quickjson.Unmarshal(document, &list) != nil {
		list = make([]object, 1)
		if err := quickjson.Unmarshal(document, &list[0]); err != nil {
			return errors.New("expected a JSON object of tables")
		}
	}
	for _, o := range list {
		if err := d.readObject(o); err != nil {
			return err
		}
	}
	return nil
}

func (d database) readObject(o object) error {
	for _, name := range sortedKeys(o) {
		var err error
		raw := o[name]
		cut := strings.IndexAny(name, "|:")
		switch {
		case name == "notification" || name == "updates":
			err = d.readJSONReply(name, raw)
		case name == "localhost" || name == "CONFIG_DB":
			err = d.readDocument(raw)
		case asicName.MatchString(name):
			err = errors.New("it holds the configurations of several ASICs: give one ASIC's, such as config_db0.json")
		case cut > 0:
			err = d.readAt([]string{name[:cut], name[cut+1:]}, unwrapHash(raw))
		default:
			err = d.readAt([]string{name}, raw)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var asicName = regexp.MustCompile(`^asic\d+$`)

// unwrapHash takes the fields out of the {"type": "hash", "value": ...} of sonic-db-dump.
func unwrapHash(raw json.RawMessage) json.RawMessage {
	var dumped struct {
		Type  string
		Value json.RawMessage
	}
	if quickjson.Unmarshal(raw, &dumped) == nil && dumped.Type == "hash" && dumped.Value != nil {
		return dumped.Value
	}
	return raw
}

// readAt stores the value of a table, an entry or a field, if the table is one that we use.
func (d database) readAt(path []string, raw json.RawMessage) error {
	t := table(path[0])
	if !known(t) || t == system {
		return nil
	}
	if len(path) >= 3 {
		value, ok := scalar(raw)
		if !ok || len(path) > 3 {
			return fmt.Errorf("%q: expected a string or a list of strings", strings.Join(path, "|"))
		}
		d.setRead(t, path[1], path[2], value)
		return nil
	}
	if len(path) == 1 {
		if rows, ok := quickjson.Rows[entry](string(raw)); ok {
			for key, e := range rows {
				d.row(t, key)
				for field, value := range e {
					d.setRead(t, key, field, value)
				}
			}
			return nil
		}
	}
	var members object
	if err := quickjson.Unmarshal(raw, &members); err != nil {
		return fmt.Errorf("%q: expected a JSON object", strings.Join(path, "|"))
	}
	if len(path) == 2 {
		d.row(t, path[1])
	}
	for name, member := range members {
		if err := d.readAt(append(slices.Clip(path), name), member); err != nil {
			return err
		}
	}
	return nil
}

// setRead stores a field as Redis or a file names it.
func (d database) setRead(t table, key, field, value string) {
	if field = strings.TrimSuffix(field, "@"); field == null {
		return
	}
	if t == aclRules {
		field = strings.ToUpper(field)
	}
	d.set(t, key, field, value)
}

// UnmarshalJSON reads a hash whose fields may be lists or numbers.
func (e *entry) UnmarshalJSON(data []byte) error {
	var members object
	err := quickjson.Unmarshal(data, &members)
	*e = entry{}
	for field, raw := range members {
		(*e)[field], _ = scalar(raw)
	}
	return err
}

// scalar is a field as Redis holds it. Files written by hand have numbers and booleans too.
func scalar(raw json.RawMessage) (string, bool) {
	var text string
	if quickjson.Unmarshal(raw, &text) == nil {
		return text, true
	}
	var list []string
	if quickjson.Unmarshal(raw, &list) == nil {
		return strings.Join(list, ","), true
	}
	text = string(bytes.TrimSpace(raw))
	return text, json.Valid(raw) && text[0] != '{' && text[0] != '['
}
