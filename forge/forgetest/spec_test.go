//go:build spec

package forgetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"humangate/forge/forgetest/internal/standin"
)

// recording is all that some stand-ins were asked and have sent.
type recording struct {
	mu         sync.Mutex
	exchanges  []standin.Exchange
	deliveries []standin.Delivery
}

func (r *recording) start(t *testing.T, options GitHubOptions) *GitHub {
	t.Helper()
	options.NoRateLimits = true
	g, err := startGitHub(options, standin.Options{
		OnExchange: func(e standin.Exchange) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.exchanges = append(r.exchanges, e)
		},
		OnDelivery: func(d standin.Delivery) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.deliveries = append(r.deliveries, d)
		},
	})
	noError(t, err)
	t.Cleanup(func() {
		g.Close()
		if unknown := g.UnknownRoutes(); len(unknown) > 0 {
			t.Errorf("these requests matched no route: %q", unknown)
		}
	})
	return g
}

func TestSpec(t *testing.T) {
	rest, hooks := loadREST(t), loadWebhooks(t)
	var seen recording
	t.Run("traffic", func(t *testing.T) {
		t.Run("app", func(t *testing.T) { conform(t, seen.start(t, GitHubOptions{})) })
		t.Run("token", func(t *testing.T) { conform(t, seen.start(t, GitHubOptions{Token: true})) })
		for name, calls := range specCalls {
			t.Run(name, func(t *testing.T) { calls(t, newRESTScene(t, seen.start(t, GitHubOptions{}))) })
		}
	})

	faults := map[string]error{} // the first of each route or event
	passed := map[string]bool{}
	for _, e := range seen.exchanges {
		if err := rest.check(e); err != nil && faults[e.Route] == nil {
			faults[e.Route] = err
		}
		passed[e.Route] = passed[e.Route] || e.Status/100 == 2
	}
	for _, d := range seen.deliveries {
		kind := strings.TrimSuffix(d.Event+"."+d.Action, ".")
		if err := hooks.check(d); err != nil && faults[kind] == nil {
			faults[kind] = err
		}
		passed[kind] = true
	}
	for _, name := range slices.Concat(standin.Routes(), standin.Events()) {
		if !passed[name] {
			faults[name] = errors.Join(faults[name], errors.New("nothing exercises it; add to specCalls in spec_calls_test.go"))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		t.Errorf("%s: %.2000s", name, faults[name])
	}
	t.Logf("%d exchanges on %d routes, and %d deliveries of %d kinds",
		len(seen.exchanges), len(standin.Routes()), len(seen.deliveries), len(standin.Events()))

	t.Run("a mismatch is caught", func(t *testing.T) { specCatches(t, rest, hooks, &seen) })
}

// specCatches spoils real traffic in each way that the checks are there to see.
func specCatches(t *testing.T, rest restSpec, hooks *webhookSpec, seen *recording) {
	swap := func(text []byte, old, with string) []byte { return bytes.Replace(text, []byte(old), []byte(with), 1) }
	posted := seen.exchanges[slices.IndexFunc(seen.exchanges, func(e standin.Exchange) bool {
		return strings.HasSuffix(e.Route, "/statuses/{sha}") && e.Status == http.StatusCreated
	})]
	for name, spoil := range map[string]func(*standin.Exchange){
		"an invented route":     func(e *standin.Exchange) { e.Route += "/all" },
		"an invented status":    func(e *standin.Exchange) { e.Status = http.StatusAccepted },
		"an invented parameter": func(e *standin.Exchange) { e.Request.URL.RawQuery = "force=1" },
		"an invented argument":  func(e *standin.Exchange) { e.RequestBody = swap(e.RequestBody, "{", `{"force": 1, `) },
		"a wrong argument":      func(e *standin.Exchange) { e.RequestBody = []byte(`{"state": "green"}`) },
		"an invented field":     func(e *standin.Exchange) { e.Body = swap(e.Body, `"login":`, `"pinned": true, "login":`) },
		"a missing field":       func(e *standin.Exchange) { e.Body = []byte(`{"id": 1}`) },
	} {
		e := posted
		e.Request = e.Request.Clone(t.Context())
		if spoil(&e); rest.check(e) == nil {
			t.Errorf("%s passes", name)
		}
	}
	for name, spoil := range map[string]func(*standin.Delivery){
		"an invented event": func(d *standin.Delivery) { d.Event = "novel" },
		"a missing header":  func(d *standin.Delivery) { d.Header = nil },
		"a missing field":   func(d *standin.Delivery) { d.Payload = swap(d.Payload, `"repository":`, `"repo":`) },
	} {
		d := seen.deliveries[slices.IndexFunc(seen.deliveries, func(d standin.Delivery) bool { return d.Event == "push" })]
		if spoil(&d); hooks.check(d) == nil {
			t.Errorf("a delivery with %s passes", name)
		}
	}
}

func readSchema(t *testing.T, variable string) []byte {
	t.Helper()
	text, err := os.ReadFile(os.Getenv(variable))
	if err != nil {
		t.Fatalf("%s names no schema; run make spec: %v", variable, err)
	}
	return text
}

// restSpec is GitHub's description of its REST API.
type restSpec struct{ *openapi3.T }

func loadREST(t *testing.T) restSpec {
	t.Helper()
	doc, err := openapi3.NewLoader().LoadFromData(readSchema(t, "HUMANGATE_TEST_REST_SCHEMA"))
	noError(t, err)
	// The description wants an account to be a user and an enterprise at once,
	// which its own examples are not.
	account := doc.Components.Schemas["installation"].Value.Properties["account"].Value
	account.AnyOf, account.AllOf = account.AllOf, nil
	return restSpec{doc}
}

// check holds every reply to the description, and every request that was
// accepted. The description lists few of a route's failures, so any may occur.
func (spec restSpec) check(e standin.Exchange) error {
	method, path, _ := strings.Cut(e.Route, " ")
	item := spec.Paths.Value(path)
	if item == nil || item.GetOperation(method) == nil {
		return errors.New("GitHub has no such route")
	}
	ctx, operation, accepted := context.Background(), item.GetOperation(method), e.Status/100 == 2
	req := e.Request.Clone(ctx)
	req.Body = io.NopCloser(bytes.NewReader(e.RequestBody))
	options := &openapi3filter.Options{IncludeResponseStatus: accepted, SkipSettingDefaults: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc}
	options.WithCustomSchemaErrorFunc(func(err *openapi3.SchemaError) string { // without the whole schema
		return "/" + strings.Join(err.JSONPointer(), "/") + ": " + err.Reason
	})
	asked := &openapi3filter.RequestValidationInput{
		Request: req, PathParams: e.Params, Options: options,
		Route: &routers.Route{Spec: spec.T, Path: path, PathItem: item, Method: method, Operation: operation},
	}
	answered := &openapi3filter.ResponseValidationInput{RequestValidationInput: asked, Status: e.Status, Header: e.Header, Options: options}
	if err := openapi3filter.ValidateResponse(ctx, answered.SetBodyBytes(e.Body)); err != nil || !accepted {
		return err
	}
	errs := []error{
		openapi3filter.ValidateRequest(ctx, asked),
		undescribedIn("the reply", operation.Responses.Status(e.Status).Value.Content, e.Body),
	}
	if body := operation.RequestBody; body != nil {
		errs = append(errs, undescribedIn("the request", body.Value.Content, e.RequestBody))
	}
	for name := range req.URL.Query() {
		if operation.Parameters.GetByInAndName("query", name) == nil {
			errs = append(errs, fmt.Errorf("GitHub has no parameter %s", name))
		}
	}
	return errors.Join(errs...)
}

// undescribedIn finds invented fields, which GitHub's schemas let through but
// which an adapter must not come to rely on.
func undescribedIn(what string, content openapi3.Content, body []byte) error {
	described := content.Get("application/json")
	if described == nil || len(body) == 0 {
		return nil
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if invented := undescribed("", alternatives(described.Schema), value); len(invented) > 0 {
		slices.Sort(invented)
		return fmt.Errorf("GitHub doesn't describe %q in %s", slices.Compact(invented), what)
	}
	return err
}

// alternatives returns a schema with all that it is composed of.
func alternatives(ref *openapi3.SchemaRef) []*openapi3.Schema {
	if ref == nil {
		return nil
	}
	all := []*openapi3.Schema{ref.Value}
	for _, part := range slices.Concat(ref.Value.AllOf, ref.Value.AnyOf, ref.Value.OneOf) {
		all = append(all, alternatives(part)...)
	}
	return all
}

func undescribed(path string, schemas []*openapi3.Schema, value any) (invented []string) {
	below := func(pick func(*openapi3.Schema) *openapi3.SchemaRef) (found []*openapi3.Schema) {
		for _, s := range schemas {
			found = append(found, alternatives(pick(s))...)
		}
		return found
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			invented = append(invented, undescribed(path, below(func(s *openapi3.Schema) *openapi3.SchemaRef { return s.Items }), item)...)
		}
	case map[string]any:
		isMap := slices.ContainsFunc(schemas, func(s *openapi3.Schema) bool { return s.AdditionalProperties.Schema != nil })
		hasFields := slices.ContainsFunc(schemas, func(s *openapi3.Schema) bool { return len(s.Properties) > 0 })
		for name, field := range value {
			if found := below(func(s *openapi3.Schema) *openapi3.SchemaRef { return s.Properties[name] }); len(found) > 0 {
				invented = append(invented, undescribed(path+"."+name, found, field)...)
			} else if hasFields && !isMap {
				invented = append(invented, path+"."+name)
			}
		}
	}
	return invented
}

// webhookSpec is GitHub's description of its deliveries.
type webhookSpec struct {
	Webhooks map[string]struct {
		Post struct {
			Parameters []struct{ Name string } // the headers, all required
		}
	}
	compiler *jsonschema.Compiler
}

// webhookResource is only a name: nothing is loaded from it.
const webhookResource = "urn:github:webhooks"

func loadWebhooks(t *testing.T) *webhookSpec {
	t.Helper()
	text := readSchema(t, "HUMANGATE_TEST_WEBHOOK_SCHEMA")
	spec := decoded[webhookSpec](t, string(text))
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	noError(t, err)
	spec.compiler = jsonschema.NewCompiler()
	noError(t, spec.compiler.AddResource(webhookResource, doc))
	return &spec
}

func (spec *webhookSpec) check(d standin.Delivery) error {
	// Native stacks are newer than this description. The rest of the event is as any other's.
	if d.Event == "pull_request" && d.Action == "stacked" {
		d.Action, d.Payload = "opened", bytes.Replace(d.Payload, []byte(`"stacked"`), []byte(`"opened"`), 1)
	}
	name := strings.ReplaceAll(strings.TrimSuffix(d.Event+"-"+d.Action, "-"), "_", "-")
	described, found := spec.Webhooks[name]
	if !found {
		return errors.New("GitHub has no such event")
	}
	for _, header := range described.Post.Parameters {
		// The signature is made later, for each attempt.
		if d.Header.Get(header.Name) == "" && header.Name != "X-Hub-Signature-256" {
			return fmt.Errorf("the header %s is missing", header.Name)
		}
	}
	schema, err := spec.compiler.Compile(webhookResource + "#/webhooks/" + name + "/post/requestBody/content/application~1json/schema")
	if err != nil {
		return err
	}
	payload, err := jsonschema.UnmarshalJSON(bytes.NewReader(d.Payload))
	if err != nil {
		return err
	}
	return schema.Validate(payload)
}
