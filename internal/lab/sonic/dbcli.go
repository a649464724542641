package sonic

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
)

// dbCLI is sonic-db-cli: Redis with no check, no bounce and no save.
func (sh shell) dbCLI(args []string) (string, error) {
	if len(args) < 3 {
		return "", deviceError("usage: sonic-db-cli [-h] [-s] [-n NAMESPACE] db_or_op [cmd [cmd ...]]")
	}
	db, command, args := args[0], strings.ToLower(args[1]), args[2:]
	if separators[db] == "" {
		return "", deviceError("Invalid database name input : '%s'", db)
	}
	fits, known := map[string]bool{
		"keys": len(args) == 1, "hgetall": len(args) == 1, "exists": len(args) == 1, "hget": len(args) == 2,
		"hset": len(args) > 1 && len(args)%2 == 1, "hmset": len(args) > 1 && len(args)%2 == 1, "hdel": len(args) > 1, "del": true,
	}[command]
	switch {
	case !known:
		return "", deviceError("ERR unknown command '%s'", command)
	case !fits:
		return "", deviceError("ERR wrong number of arguments for '%s' command", command)
	case slices.Contains([]string{"keys", "hgetall", "exists", "hget"}, command):
		return sh.do(sim.Read, func() (string, error) { return sh.d.redisRead(db, command, args) + "\n", nil })
	case db != configDB || !strings.Contains(args[0], "|"):
		return "", deviceError("only keys of the form TABLE|key in CONFIG_DB can be written in this emulator")
	}
	out, err := sh.do(sim.Write, func() (string, error) { return sh.d.redisWrite(command, args) + "\n", nil })
	if out == "" && err == nil {
		out = "1\n" // an ignored write looks like any other
	}
	return out, err
}

func (d *device) redisRead(name, command string, args []string) string {
	db, separator := d.database(name, [][]string{nil}), separators[name]
	tableName, key, _ := strings.Cut(args[0], separator)
	h := db[tableName][key].raw()
	switch command {
	case "hget":
		return h[args[1]]
	case "exists":
		return strconv.Itoa(min(len(h), 1))
	case "hgetall":
		var pairs []string
		for _, field := range sortedKeys(h) {
			pairs = append(pairs, "'"+field+"': '"+h[field]+"'")
		}
		return "{" + strings.Join(pairs, ", ") + "}"
	}
	expr := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(strings.ToValidUTF8(args[0], "?")))
	matches := pattern(expr)
	var keys []string
	for tableName, t := range db {
		for key := range t {
			if full := strings.TrimSuffix(tableName+separator+key, separator); matches(full) {
				keys = append(keys, full)
			}
		}
	}
	slices.Sort(keys)
	return strings.Join(keys, "\n")
}

// redisWrite returns Redis's reply: how many fields or keys were added or removed.
func (d *device) redisWrite(command string, args []string) string {
	if command == "del" {
		removed := 0
		for _, full := range args {
			if name, key, _ := strings.Cut(full, "|"); d.running.db[name][key] != nil {
				d.write(name, key, nil)
				removed++
			}
		}
		return strconv.Itoa(removed)
	}
	name, key, _ := strings.Cut(args[0], "|")
	old := hash(d.running.db[name][key].raw())
	next := old.without(args[1:]...)
	if command != "hdel" {
		next = old.with(args[1:]...)
	}
	if len(next) == 0 {
		d.write(name, key, nil)
	} else {
		d.write(name, key, next.without("NULL"))
	}
	if command == "hmset" {
		return "OK"
	}
	return strconv.Itoa(max(len(next)-len(old), len(old)-len(next)))
}
