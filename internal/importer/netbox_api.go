package importer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	// pageSize is NetBox's default ceiling.
	pageSize = "1000"
	// idsPerQuery keeps a request line under the 4,094 bytes that gunicorn takes.
	idsPerQuery    = 150
	requestTimeout = 2 * time.Minute
)

type netboxClient struct {
	http          *http.Client
	base          url.URL
	authorization string
	// byID says that the server pages by id, which loses no row.
	byID bool
	all  netboxPage
}

// FetchNetBox reads devices, cabled interfaces and cables into a File that holds only the fields
// that Read uses. The address's query, such as ?site=pod1, selects devices. A read that stops
// short after the first page is no error: the File says so.
func FetchNetBox(ctx context.Context, address, token string) (File, error) {
	base, err := url.Parse(strings.TrimSpace(address))
	if err != nil || base.Host == "" || base.Scheme != "https" && base.Scheme != "http" || base.User != nil {
		return File{}, errors.New("write NetBox's address like https://netbox.example.net, with no user or password in it")
	}
	filter := base.Query()
	for _, key := range []string{"limit", "offset", "start", "page", "per_page", "brief", "fields", "format"} {
		filter.Del(key)
	}
	base.RawQuery, base.Fragment = "", ""
	for _, tail := range []string{"/", "/dcim/devices", "/api"} {
		base.Path = strings.TrimSuffix(base.Path, tail)
	}
	c := &netboxClient{base: *base, authorization: authorization(token), http: &http.Client{
		Timeout: requestTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if err := c.fetch(ctx, filter); err != nil {
		return File{}, fmt.Errorf("NetBox at %s: %w", base, err)
	}
	data, err := json.Marshal(c.all)
	return File{Name: base.String(), Data: data}, err
}

// authorization follows NetBox's REST API guide: tokens from 4.5 on start with nbt_.
func authorization(token string) string {
	fields := strings.Fields(token)
	if len(fields) == 0 {
		return ""
	}
	if token = fields[len(fields)-1]; strings.HasPrefix(token, "nbt_") {
		return "Bearer " + token
	}
	return "Token " + token
}

func (c *netboxClient) fetch(ctx context.Context, filter url.Values) error {
	_, header, err := c.get(ctx, "devices", url.Values{"limit": {"1"}, "brief": {"1"}})
	if err != nil {
		return err
	}
	var major, minor int
	_, _ = fmt.Sscanf(header.Get("API-Version"), "%d.%d", &major, &minor) // without one, offsets work everywhere
	c.byID = major > 4 || major == 4 && minor >= 6

	scopes, filtered := []url.Values{{}}, len(filter) > 0
	filter.Set("exclude", "config_context")
	c.list(ctx, "devices", filter)
	if len(c.all.Results) == 0 {
		return errors.New(append(c.all.Incomplete, "no device matches, or the token may view none")[0])
	}
	if filtered {
		scopes = nil
		for devices := range slices.Chunk(c.all.Results, idsPerQuery) {
			scope := url.Values{}
			for _, d := range devices {
				scope.Add("device_id", string(d.ID))
			}
			scopes = append(scopes, scope)
		}
	}
	for _, scope := range scopes {
		c.list(ctx, "cables", scope)
		scope.Set("cabled", "true")
		c.list(ctx, "interfaces", scope)
	}
	return ctx.Err()
}

// list adds every page of an endpoint, or the reason why it could not.
func (c *netboxClient) list(ctx context.Context, endpoint string, filter url.Values) {
	query := maps.Clone(filter)
	if query.Set("limit", pageSize); c.byID {
		query.Set("start", "0")
	} else {
		query.Set("ordering", "id")
	}
	stop := func(format string, args ...any) {
		c.all.Incomplete = append(c.all.Incomplete, endpoint+": "+fmt.Sprintf(format, args...))
	}
	for seen := map[word]bool{}; ; {
		page, _, err := c.get(ctx, endpoint, query)
		if err != nil {
			stop("%v", err)
			return
		}
		before := len(seen)
		for _, o := range page.Results {
			if !seen[o.ID] {
				seen[o.ID], c.all.Results = true, append(c.all.Results, o)
			}
		}
		// Behind a proxy, next may name another host, which must not get the token.
		next, err := url.Parse(page.Next)
		switch {
		case page.Next == "" && page.Count != nil && int(*page.Count) != len(seen):
			stop("NetBox counts %d but its pages held %d: import again", int(*page.Count), len(seen))
		case page.Next == "":
		case err != nil || len(seen) == before:
			stop("its pages repeat after %d rows", len(seen))
		case len(c.all.Results) > maxRows:
			stop("there are more than %d rows: add a filter such as ?site=pod1 to the address", maxRows)
		default:
			query = next.Query()
			continue
		}
		return
	}
}

func (c *netboxClient) get(ctx context.Context, endpoint string, query url.Values) (page netboxPage, _ http.Header, err error) {
	target := c.base.JoinPath("api/dcim", endpoint+"/")
	target.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return page, nil, err
	}
	if request.Header.Set("Accept", "application/json"); c.authorization != "" {
		request.Header.Set("Authorization", c.authorization)
	}
	reply, err := c.http.Do(request)
	if err != nil {
		return page, nil, errors.Unwrap(err)
	}
	defer reply.Body.Close()
	switch code := reply.StatusCode; {
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		err = fmt.Errorf("the token is missing, wrong or may not view %s (HTTP %d)", endpoint, code)
	case code/100 == 3:
		err = fmt.Errorf("it redirects (HTTP %d), and the token is not sent on: give the final address", code)
	case code == http.StatusBadRequest:
		err = errors.New("it refuses the query (HTTP 400): check the filter in the address")
	case code == http.StatusNotFound:
		err = errors.New("it has no API there (HTTP 404): give the address of its start page or of its list of devices, with a filter such as ?site=pod1")
	case code != http.StatusOK:
		err = fmt.Errorf("it answers HTTP %d", code)
	case json.NewDecoder(io.LimitReader(reply.Body, MaxFileSize)).Decode(&page) != nil || page.Results == nil:
		err = errors.New("the reply is not a page of NetBox's API")
	}
	return page, reply.Header, err
}
