package fabric

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // windows must work on a machine without zone files

	"github.com/lossless-fabric/lossless/internal/document"
)

// Policy is how changes are rolled out. A plan may override its wave shape, and a rollout its gates.
type Policy struct {
	Shape
	Gates
	Approval Approval `json:"approval,omitempty" enum:"none,required,peer" doc:"peer: by someone other than the plan's author"`
	Windows  []Window `json:"windows,omitempty" doc:"When waves may run; none means always"`
	Hooks    []Hook   `json:"hooks,omitempty"`
	// LoginRate spares the fabric's authentication servers.
	LoginRate *int `json:"login_rate,omitempty" doc:"Logins per second from each server (default 50)"`
}

// Shape is how devices are dealt into waves.
type Shape struct {
	Canary      *bool      `json:"canary,omitempty" doc:"Start with one device of each platform and role (default true)"`
	Waves       []WaveSize `json:"waves,omitempty" doc:"Sizes after the canary; the last repeats (default 10%, 30%, 100%)"`
	GroupBy     string     `json:"group_by,omitempty" doc:"A label whose devices go in the same wave"`
	Concurrency *int       `json:"concurrency,omitempty" doc:"Devices pushed or read at once (default 50)"`
}

// Over returns base with what s gives replaced.
func (s Shape) Over(base Shape) Shape {
	if s.Waves == nil {
		s.Waves = base.Waves
	}
	return Shape{Canary: cmp.Or(s.Canary, base.Canary), Waves: s.Waves, GroupBy: cmp.Or(s.GroupBy, base.GroupBy), Concurrency: cmp.Or(s.Concurrency, base.Concurrency)}
}

// AtOnce is the concurrency cap.
func (s Shape) AtOnce() int { return *cmp.Or(s.Concurrency, new(50)) }

// Gates is how a wave is judged, and what follows.
type Gates struct {
	Soak           *document.Duration `json:"soak,omitempty" doc:"How long counters are watched after a wave (default 1m)"`
	Sample         *document.Duration `json:"sample,omitempty" doc:"The least time between two counter readings (default 10s)"`
	Recover        *document.Duration `json:"recover,omitempty" doc:"How long links and neighbours may take to come back (default 2m)"`
	MaxPauses      *int               `json:"max_pauses,omitempty" doc:"Pause frames per second that a port may always have (default 2000)"`
	OnFailure      Reaction           `json:"on_failure,omitempty" enum:"pause,rollback-wave,rollback-all" doc:"Default rollback-wave"`
	OnInconclusive Doubt              `json:"on_inconclusive,omitempty" enum:"pause,continue" doc:"Default pause"`
	Promote        Promotion          `json:"promote,omitempty" enum:"auto,manual" doc:"manual: wait for a person after each wave"`
}

// Over returns base with what g gives replaced.
func (g Gates) Over(base Gates) Gates {
	return Gates{
		Soak: cmp.Or(g.Soak, base.Soak), Sample: cmp.Or(g.Sample, base.Sample), Recover: cmp.Or(g.Recover, base.Recover),
		MaxPauses: cmp.Or(g.MaxPauses, base.MaxPauses), OnFailure: cmp.Or(g.OnFailure, base.OnFailure),
		OnInconclusive: cmp.Or(g.OnInconclusive, base.OnInconclusive), Promote: cmp.Or(g.Promote, base.Promote),
	}
}

// Filled returns the gates with every default in place.
func (g Gates) Filled() Gates {
	return g.Over(Gates{
		Soak: new(document.Duration(time.Minute)), Sample: new(document.Duration(10 * time.Second)), Recover: new(document.Duration(2 * time.Minute)),
		// One hung NIC that sent 2,000 pauses a second stalled a cluster: Guo et al., SIGCOMM 2016.
		MaxPauses: new(2000), OnFailure: RollBackWave, OnInconclusive: PauseInDoubt, Promote: Automatic,
	})
}

type (
	// Reaction is what follows a failed gate.
	Reaction string
	// Doubt is what follows an inconclusive gate.
	Doubt string
	// Promotion is who starts the next wave.
	Promotion string
	// Approval is who must agree to a plan.
	Approval string
)

// The policy's choices.
const (
	PauseOnFailure  Reaction  = "pause"
	RollBackWave    Reaction  = "rollback-wave"
	RollBackAll     Reaction  = "rollback-all"
	PauseInDoubt    Doubt     = "pause"
	ContinueInDoubt Doubt     = "continue"
	Automatic       Promotion = "auto"
	Manual          Promotion = "manual"
	NoApproval      Approval  = "none"
	AnyApprover     Approval  = "required"
	PeerApprover    Approval  = "peer"
)

// Choices implements document.Choices.
func (Reaction) Choices() []string {
	return []string{string(PauseOnFailure), string(RollBackWave), string(RollBackAll)}
}

// Choices implements document.Choices.
func (Doubt) Choices() []string { return []string{string(PauseInDoubt), string(ContinueInDoubt)} }

// Choices implements document.Choices.
func (Promotion) Choices() []string { return []string{string(Automatic), string(Manual)} }

// Choices implements document.Choices.
func (Approval) Choices() []string {
	return []string{string(NoApproval), string(AnyApprover), string(PeerApprover)}
}

// WaveSize is a count of devices, or a percentage of those that change.
type WaveSize struct {
	N       int
	Percent bool
}

// UnmarshalText reads 20 or 10%.
func (w *WaveSize) UnmarshalText(text []byte) error {
	number, percent := strings.CutSuffix(string(text), "%")
	n, err := strconv.Atoi(strings.TrimSpace(number))
	if err != nil || n < 1 || percent && n > 100 {
		return fmt.Errorf("%q is not a wave size: use a count such as 20, or 1%% to 100%%", text)
	}
	*w = WaveSize{N: n, Percent: percent}
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (w WaveSize) MarshalText() ([]byte, error) {
	if w.Percent {
		return fmt.Appendf(nil, "%d%%", w.N), nil
	}
	return strconv.AppendInt(nil, int64(w.N), 10), nil
}

// Of is the size among total devices, rounded up.
func (w WaveSize) Of(total int) int {
	if w.Percent {
		return (total*w.N + 99) / 100
	}
	return w.N
}

// Hook is asked before and after each wave. It has a URL or a command, not both.
type Hook struct {
	URL     string `json:"url,omitempty"`
	Command string `json:"command,omitempty" doc:"The name of a command in the server's own configuration file"`
}

// Window is a weekly time in which waves may run. One whose end is not after its start runs past midnight.
type Window struct {
	Days  []Weekday `json:"days,omitempty" doc:"The days on which it starts; none means every day"`
	Start string    `json:"start" doc:"22:00"`
	End   string    `json:"end"`
	Zone  string    `json:"zone,omitempty" doc:"An IANA time zone (default UTC)"`
}

// Weekday is mon to sun.
type Weekday string

// Choices implements document.Choices, in the order of time.Weekday.
func (Weekday) Choices() []string { return []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"} }

// On returns the window's opening that starts on the given day of its own zone, if it has one.
func (w Window) On(day time.Time) (opens, closes time.Time, ok bool) {
	zone, _ := time.LoadLocation(w.Zone) // validated with the document
	day = day.In(zone)
	at := func(clock string, daysLater int) time.Time {
		t, _ := time.Parse("15:04", clock)
		return time.Date(day.Year(), day.Month(), day.Day()+daysLater, t.Hour(), t.Minute(), 0, 0, zone)
	}
	if opens, closes = at(w.Start, 0), at(w.End, 0); !closes.After(opens) {
		closes = at(w.End, 1)
	}
	return opens, closes, len(w.Days) == 0 || slices.Contains(w.Days, Weekday(Weekday("").Choices()[day.Weekday()]))
}

// Check adds what is wrong, under keys that start with prefix.
func (s Shape) Check(ps *document.Problems, prefix string) {
	ps.CheckRange(prefix+"concurrency", s.Concurrency, 1, 1000)
}

// Check adds what is wrong, under keys that start with prefix.
func (g Gates) Check(ps *document.Problems, prefix string) {
	ps.CheckRange(prefix+"max_pauses", g.MaxPauses, 0, 1<<30)
	document.CheckChoice(ps, prefix+"on_failure", g.OnFailure)
	document.CheckChoice(ps, prefix+"on_inconclusive", g.OnInconclusive)
	document.CheckChoice(ps, prefix+"promote", g.Promote)
}

func (p Policy) validate(ps *document.Problems) {
	p.Shape.Check(ps, "rollout.")
	p.Gates.Check(ps, "rollout.")
	ps.CheckRange("rollout.login_rate", p.LoginRate, 1, 100_000)
	for i, w := range p.Windows {
		path := fmt.Sprintf("rollout.windows[%d]", i)
		for _, clock := range [][2]string{{"start", w.Start}, {"end", w.End}} {
			if _, err := time.Parse("15:04", clock[1]); err != nil {
				ps.Add(path+"."+clock[0], "%q is not a time of day: use 00:00 to 23:59", clock[1])
			}
		}
		if _, err := time.LoadLocation(w.Zone); err != nil {
			ps.Add(path+".zone", "%q is not a time zone: use an IANA name such as Europe/Berlin", w.Zone)
		}
	}
	for i, h := range p.Hooks {
		path := fmt.Sprintf("rollout.hooks[%d]", i)
		switch {
		case (h.URL == "") == (h.Command == ""):
			ps.Add(path, "needs either a url, or the name of a command in the server's configuration file")
		case h.URL != "":
			checkURL(ps, path+".url", h.URL)
		default:
			ps.CheckName(path+".command", h.Command)
		}
	}
}

func checkURL(ps *document.Problems, path, text string) {
	switch u, err := url.Parse(text); {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		ps.Add(path, "is not an http or https URL: write it like https://example.net/path")
	case u.User != nil:
		ps.Add(path, "must not hold a user name or password: fabric documents are not secret")
	}
}
