package stories

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"humangate/cmd/humangate/internal/rig"
)

const (
	readToken   = "token-that-reads-0123"
	reportToken = "token-that-reports-0123"
)

var apiTokens = []string{"HUMANGATE_API_TOKEN=" + readToken, "HUMANGATE_REPORTER_TOKENS=harness:" + reportToken}

var apiRoutes = sync.OnceValues(func() (routers.Router, error) {
	doc, err := openapi3.NewLoader().LoadFromFile("../../../../docs/openapi.yaml")
	if err != nil {
		return nil, err
	}
	return legacy.NewRouter(doc)
})

// callAPI makes a request, and fails unless it gets the code, and an answer that
// docs/openapi.yaml describes in full. A body makes it a POST.
func callAPI[Answer any](t *testing.T, bot *rig.Bot, token, path, body string, code int) (answer Answer) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
	}
	request := func(server string) *http.Request {
		method := http.MethodGet
		if body != "" {
			method = http.MethodPost
		}
		r, err := http.NewRequestWithContext(t.Context(), method, server+"/api/v1"+path, strings.NewReader(body))
		must(err)
		if r.Header.Set("Content-Type", "application/json"); token != "" {
			r.Header.Set("Authorization", "Bearer "+token)
		}
		return r
	}
	response, err := http.DefaultClient.Do(request(bot.URL))
	must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(err)
	if response.StatusCode != code {
		t.Fatalf("%s: want %d, got %s: %s", path, code, response.Status, text)
	}

	router, err := apiRoutes()
	must(err)
	in := &openapi3filter.RequestValidationInput{Request: request(""),
		Options: &openapi3filter.Options{IncludeResponseStatus: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc}}
	in.Route, in.PathParams, err = router.FindRoute(in.Request)
	must(err)
	if code < http.StatusBadRequest {
		for name := range in.Request.URL.Query() {
			if in.Route.Operation.Parameters.GetByInAndName("query", name) == nil {
				t.Errorf("%s: the parameter %s is not described", path, name)
			}
		}
		must(openapi3filter.ValidateRequest(t.Context(), in))
	}
	must(openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{RequestValidationInput: in,
		Status: code, Header: response.Header, Body: io.NopCloser(bytes.NewReader(text)), Options: in.Options}))
	schema := in.Route.Operation.Responses.Status(code).Value.Content.Get("application/json").Schema.Value
	for _, field := range undescribed(schema, text) {
		t.Errorf("%s: the field %s is not described", path, field)
	}
	must(json.Unmarshal(text, &answer))
	return answer
}

// undescribed returns the fields in text that the schema leaves out. The
// description allows such fields, for later releases; today's server may send none.
func undescribed(schema *openapi3.Schema, text []byte) (fields []string) {
	var items []json.RawMessage
	if json.Unmarshal(text, &items) == nil {
		for _, item := range items {
			fields = append(fields, undescribed(schema.Items.Value, item)...)
		}
	}
	var object map[string]json.RawMessage
	if json.Unmarshal(text, &object) == nil && schema.AdditionalProperties.Has == nil {
		for name, value := range object {
			if field := property(schema, name); field == nil {
				fields = append(fields, name)
			} else {
				fields = append(fields, undescribed(field, value)...)
			}
		}
	}
	return fields
}

func property(schema *openapi3.Schema, name string) *openapi3.Schema {
	for _, part := range schema.AllOf {
		if field := property(part.Value, name); field != nil {
			return field
		}
	}
	if field := schema.Properties[name]; field != nil {
		return field.Value
	}
	return nil
}
