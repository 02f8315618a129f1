package morphline

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"sluice/component"
	"sluice/internal/config"
	"sluice/internal/hocon"
)

var morphlinesKey = regexp.MustCompile(`(?m)^[^#!\n]*\bmorphlines"?\s*([:=](\s|(#|//).*)*(\[|\$\{)|\+=)`)

// Is reports whether text is a morphline file, and not a Flume agent's.
func Is(text []byte) bool { return morphlinesKey.Match(text) }

// Convert returns a whole config that does what the morphline with the given id
// does, or else the first. It reads no file and no environment variable: file
// only names text in messages. Its error is config.Problems.
func Convert(file string, text []byte, id string) (converted []byte, warnings config.Problems, err error) {
	c := &compiler{offline: true}
	root, err := hocon.Options{Env: c.deferEnv}.Parse(file, string(text))
	if syntax := new(hocon.Error); errors.As(err, &syntax) {
		return nil, nil, config.Problems{problem(syntax.Pos, "", syntax.Message)}
	}
	m := c.choose(root, id)
	if m == nil {
		return nil, nil, c.problems
	}
	c.morphline(m)
	// A value from the environment can be judged only when the config is loaded.
	c.problems = slices.DeleteFunc(c.problems, func(p config.Problem) bool { return strings.Contains(p.Message, `\uf8f0`) })
	if len(c.problems) > 0 {
		return nil, sorted(c.warnings), sorted(c.problems)
	}
	input := mapping("type", plain("file"), "paths", flow(sequence(plain("input.log"))))
	input.Content[3].LineComment = "a morphline names no input: put yours here"
	sink, sinkName := mapping("type", plain("stdout")), "output"
	if solr := c.destination(); solr != nil {
		sink, sinkName = c.solrSink(solr, m.Pos), "solr"
	}
	name := cmp.Or(notInName.ReplaceAllString(m.Get("id").Text, "_"), "morphline")
	if name = name[:min(len(name), 60)]; name == "input" || name == sinkName {
		name += "_all"
	}
	converted, err = yaml.Dump(mapping(
		"sources", mapping("input", input),
		"flows", mapping(name, mapping("from", plain("input"), "steps", c.steps(m.Get("commands")), "to", plain(sinkName))),
		"sinks", mapping(sinkName, sink),
	), yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	return converted, sorted(c.warnings), err
}

var (
	notInName = regexp.MustCompile(`[^\w-]`)
	envName   = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	envText   = regexp.MustCompile(`\$+(\{env:[A-Za-z_]\w*\}|\x{f8f0})`)
	envMark   = regexp.MustCompile("\uf8f0(\\w+)\uf8f1")
)

// deferEnv leaves a mark, of private-use characters, that becomes ${env:NAME}.
func (c *compiler) deferEnv(name string, optional bool, at hocon.Pos) (string, bool) {
	if optional {
		c.warnings = append(c.warnings, problem(at, "", "${?"+name+"} is taken as not set; to read the environment, write ${env:"+name+"} in the result"))
	}
	return fromEnv(name), !optional && envName.MatchString(name)
}

func fromEnv(name string) string { return "\uf8f0" + name + "\uf8f1" }

// steps makes native steps of the commands at the end that have an exact
// equal. The rest stay commands, since fields there may have several values.
func (c *compiler) steps(list *hocon.Value) *yaml.Node {
	var commands []*hocon.Value
	if list != nil {
		commands = list.Items
	}
	var steps []*yaml.Node
	for c.solr == nil && len(commands) > 1 {
		set := nativeSet(commands[len(commands)-1])
		if set == nil {
			break
		}
		steps, commands = slices.Insert(steps, 0, set), commands[:len(commands)-1]
	}
	inline := sequence()
	for _, command := range commands {
		inline.Content = append(inline.Content, toYAML(command, false))
	}
	if len(commands) == 0 { // an empty list would read as no option at all
		inline = sequence(mapping("addValues", mapping()))
	}
	return sequence(slices.Insert(steps, 0, mapping("morphline", mapping("commands", inline)))...)
}

// nativeSet returns the set step for a setValues of constant texts, or nil.
func nativeSet(command *hocon.Value) *yaml.Node {
	fields := mapping()
	for _, f := range entries(command.Get("setValues")) {
		text := f.Value.Record().String()
		if f.Value.Kind == hocon.List || strings.Contains(text, "@{") || strings.Contains(text, "$") ||
			slices.Contains(component.Builtins, f.Key) || f.Key == "on_failure" {
			return nil
		}
		fields.Content = append(fields.Content, plain(f.Key), scalar(text))
	}
	if len(fields.Content) == 0 {
		return nil
	}
	return mapping("set", flow(fields))
}

func (c *compiler) solrSink(solr *Solr, at hocon.Pos) *yaml.Node {
	address := solr.URL
	if address == "" {
		address = fromEnv("SOLR_URL") + "/" + cmp.Or(solr.Collection, "collection1")
		c.warnings = append(c.warnings, problem(at, "", "the solr sink does not ask ZooKeeper; set SOLR_URL to a node, such as https://host:8983/solr"))
	} else if solr.Collection != "" && strings.HasSuffix(address, "\uf8f1") && !strings.HasSuffix(address, "/"+solr.Collection) {
		c.warnings = append(c.warnings, problem(at, "", "solrUrl comes from the environment, and must there end with the name of the collection"))
	}
	address, user := withoutUser(address)
	sink := mapping("type", plain("solr"), "url", scalar(address))
	add := func(key string, value *yaml.Node) { sink.Content = append(sink.Content, plain(key), value) }
	if user != nil {
		add("username", scalar(user.Username()))
		add("password", scalar(fromEnv("SOLR_PASSWORD")))
		c.warnings = append(c.warnings, problem(at, "", "the password in solrUrl is left out; set SOLR_PASSWORD"))
	}
	if solr.BatchSize > 0 {
		add("batch", flow(mapping("count", &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.Itoa(solr.BatchSize)})))
	}
	if solr.DropUnknown {
		add("unknown_fields", plain("drop"))
	} else if solr.UnknownPrefix != "" {
		add("unknown_prefix", scalar(solr.UnknownPrefix))
	}
	return sink
}

// userInfo runs to the last @, since a password may hold any character unescaped.
var userInfo = regexp.MustCompile(`(?s)^(\w+://)([^/:]*)(?::.*)?@`)

func withoutUser(address string) (string, *url.Userinfo) {
	m := userInfo.FindStringSubmatch(address)
	if m == nil {
		return address, nil
	}
	name, err := url.PathUnescape(m[2])
	if err != nil {
		name = m[2]
	}
	return m[1] + address[len(m[0]):], url.User(name)
}

// typedKeys are those under which a number is a value. Elsewhere it is read as
// it was spelt, so that the pattern 1.10 is not 1.1.
var typedKeys = []string{"setValues", "addValues", "addValuesIfAbsent", "equals", "contains", "dictionary"}

func toYAML(v *hocon.Value, typed bool) *yaml.Node {
	switch v.Kind {
	case hocon.String:
		return scalar(v.Text)
	case hocon.List:
		node := sequence()
		for _, item := range v.Items {
			node.Content = append(node.Content, toYAML(item, typed))
		}
		return flowIfSmall(node)
	case hocon.Object:
		node := mapping()
		for _, f := range v.Fields {
			value := toYAML(f.Value, typed || slices.Contains(typedKeys, f.Key))
			if f.Key == "solrLocator" && !typed { // the sink says where records go
				value = flow(mapping())
			}
			node.Content = append(node.Content, plain(f.Key), value)
		}
		return flowIfSmall(node)
	}
	text := string(v.Record().AppendJSON(nil))
	if !typed && text != v.Text {
		return plain(v.Text)
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: text}
}

// flowIfSmall puts a few short values on one line.
func flowIfSmall(node *yaml.Node) *yaml.Node {
	width := 0
	for _, item := range node.Content {
		if width += len(item.Value) + 2; item.Kind != yaml.ScalarNode || strings.Contains(item.Value, "\n") || width > 80 {
			return node
		}
	}
	return flow(node)
}

func flow(node *yaml.Node) *yaml.Node {
	node.Style = yaml.FlowStyle
	return node
}

func plain(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// scalar is text that reads back as it is, but for what is to come from the environment.
func scalar(text string) *yaml.Node {
	text = envText.ReplaceAllStringFunc(text, func(literal string) string {
		return literal[:len(literal)-len(strings.TrimLeft(literal, "$"))] + literal
	})
	return plain(envMark.ReplaceAllString(text, "$${env:$1}"))
}

func sequence(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

// mapping takes keys and nodes in turn.
func mapping(pairs ...any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for pair := range slices.Chunk(pairs, 2) {
		node.Content = append(node.Content, plain(pair[0].(string)), pair[1].(*yaml.Node))
	}
	return node
}
