package notify

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lossless-fabric/lossless/internal/secret"
	"github.com/lossless-fabric/lossless/internal/store"
	"github.com/lossless-fabric/lossless/internal/store/storetest"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

// rig is one webhook, and a receiver that checks signatures by its own sums.
type rig struct {
	Courier
	t        *testing.T
	receiver *httptest.Server

	mu sync.Mutex
	// statuses are the next answers, and then it is 200.
	statuses []int
	subjects []string
}

func newRig(t *testing.T, location string, statuses ...int) *rig {
	r := &rig{t: t, statuses: statuses, Courier: Courier{Store: storetest.Open(t, location), Keys: testenv.Must(secret.ParseKeyring(secret.NewKey()))}}
	signing := NewSecret()
	r.receiver = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, header := testenv.Must(io.ReadAll(request.Body)), request.Header
		mac := hmac.New(sha256.New, testenv.Must(base64.StdEncoding.DecodeString(strings.TrimPrefix(signing, "whsec_"))))
		fmt.Fprintf(mac, "%s.%s.%s", header.Get("Webhook-Id"), header.Get("Webhook-Timestamp"), body)
		var m Message
		if json.Unmarshal(body, &m) != nil || m.Data.ID != header.Get("Webhook-Id") || header.Get("Webhook-Signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
			t.Errorf("not a signed message: %v %s", header, body)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.subjects = append(r.subjects, m.Data.Subject); len(r.statuses) > 0 {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(r.statuses[0])
			r.statuses = r.statuses[1:]
		}
	}))
	t.Cleanup(r.receiver.Close)
	sealed := testenv.Must(secret.SealJSON(r.Keys, secret.WebhookLabel("w"), Target{URL: secret.Value{Text: r.receiver.URL + "/private"}, Secret: signing}))
	r.write(func(tx *store.Tx) error {
		return tx.PutWebhook(t.Context(), store.Webhook{Name: "w", Fabric: "pod1", Kinds: []string{"rollout", "gate.fail"}, Sealed: sealed})
	})
	return r
}

func (r *rig) write(fn func(*store.Tx) error) { testenv.Must(0, r.Store.Write(r.t.Context(), fn)) }

func (r *rig) log(fabric, kind, subject string) {
	r.write(func(tx *store.Tx) error {
		return tx.Log(r.t.Context(), store.Event{Fabric: fabric, Kind: kind, Subject: subject})
	})
}

// deliver runs rounds as if some time from now, until one sends nothing, and checks what they sent.
func (r *rig) deliver(after time.Duration, want ...string) {
	r.t.Helper()
	now := time.Now().Add(after)
	w := testenv.Must(r.Store.Webhook(r.t.Context(), "w"))
	var servers sync.WaitGroup
	for range 3 {
		servers.Go(func() {
			for testenv.Must(r.next(r.t.Context(), w, now)) {
				continue
			}
		})
	}
	servers.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.subjects, want) {
		r.t.Errorf("after %s it got %q, want %q", after, r.subjects, want)
	}
	r.subjects = nil
}

func TestSeveralServersSendEachEventOnceAndInOrder(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, location string) {
		r := newRig(t, location, http.StatusServiceUnavailable)
		r.log("pod1", "rollout.running", "a")
		r.log("pod2", "rollout.running", "another fabric")
		r.log("pod1", "gate.pass", "another kind")
		_ = r.Store.Write(t.Context(), func(tx *store.Tx) error {
			testenv.Must(0, tx.Log(t.Context(), store.Event{Fabric: "pod1", Kind: "rollout.failed", Subject: "never committed"}))
			return errors.New("rolled back")
		})
		r.log("pod1", "gate.fail", "b")
		r.log("pod1", "rollout.paused", "c")
		r.deliver(0, "a")
		r.deliver(time.Minute, "a", "b", "c")
		r.deliver(time.Hour)
	})
}

func TestAnEventThatCommitsLateIsSent(t *testing.T) {
	t.Parallel()
	r := newRig(t, storetest.Postgres(t))
	r.write(func(tx *store.Tx) error {
		testenv.Must(0, tx.Log(t.Context(), store.Event{Fabric: "pod1", Kind: "rollout.running", Subject: "slow"}))
		r.log("pod1", "rollout.running", "quick")
		r.deliver(0, "quick")
		return nil
	})
	r.deliver(0, "slow")
}

func TestGivingUp(t *testing.T) {
	t.Parallel()
	r := newRig(t, storetest.SQLite(t), http.StatusTemporaryRedirect, http.StatusGone, http.StatusGone)
	r.log("pod1", "rollout.running", "a")
	r.log("pod1", "rollout.paused", "b")
	r.deliver(0, "a")
	r.deliver(time.Hour, "a")
	r.deliver(2*time.Hour, "a", "b")
	r.write(func(tx *store.Tx) error { return tx.RetryDeliveries(t.Context(), "w") })
	r.deliver(0, "a")

	r.receiver.Config.Handler = http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	r.log("pod1", "rollout.failed", "c")
	for _, step := range []struct {
		hours int
		want  store.DeliveryState
	}{{1, "pending"}, {2, "pending"}, {3, "pending"}, {23, "pending"}, {25, "failed"}} {
		r.deliver(time.Duration(step.hours) * time.Hour)
		if d := testenv.Must(r.Store.Deliveries(t.Context(), "w", store.Cursor{})).Items[0]; d.State != step.want || d.Error == "" || strings.Contains(d.Error, "private") {
			t.Errorf("after %d hours: %+v", step.hours, d)
		}
	}
}

func TestSlackTextStaysText(t *testing.T) {
	var got struct{ Text string }
	e := store.Event{Fabric: "pod1", Kind: "rollout.paused", Subject: "r1", Actor: "alice", Message: "<!channel> R&D"}
	testenv.Must(0, json.Unmarshal(testenv.Must(Target{Format: Slack}.body(e)), &got))
	if want := "pod1: rollout.paused r1, by alice\n&lt;!channel&gt; R&amp;D"; got.Text != want {
		t.Errorf("%q, want %q", got.Text, want)
	}
}
