package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sluice/pipeline"
)

// agentFlags picks an agent of a Flume file.
type agentFlags struct {
	name    string
	defines []string
}

func (f *agentFlags) add(flags *pflag.FlagSet) {
	flags.StringVarP(&f.name, "name", "n", "", "the `name` of the agent, in a Flume file that describes several")
	flags.StringArrayVarP(&f.defines, "define", "D", nil, "a Java system property for a Flume file, as -D`key=value`")
}

func (f *agentFlags) properties() map[string]string {
	properties := map[string]string{}
	for _, define := range f.defines {
		key, value, _ := strings.Cut(define, "=")
		properties[key] = value
	}
	return properties
}

func (f *agentFlags) load(config string) (*pipeline.Pipeline, error) {
	if f.name == "" && f.defines == nil {
		return pipeline.Load(config, pipeline.Builtin())
	}
	return pipeline.LoadAgent(config, pipeline.Agent{Name: f.name, Properties: f.properties()}, pipeline.Builtin())
}

type agentCommandFlags struct {
	agentFlags
	pipeline.Options
	files   []string
	confDir string
	dryRun  bool
}

var jvmFlag = regexp.MustCompile(`^-(X|javaagent|agentlib|agentpath)`)

func agentCommand() *cobra.Command {
	f := new(agentCommandFlags)
	cmd := &cobra.Command{
		Use:     "agent -n NAME -f FILE",
		Aliases: []string{"node"},
		Short:   "Run an agent of a Flume file, with the flags of flume-ng agent",
		Long: `Run an agent of a Flume file until SIGTERM or SIGINT. Saving the file, or SIGHUP, reloads it.
Flags for the JVM (-X..., -javaagent..., -agentlib..., -agentpath...) are ignored.

With -Dflume.monitoring.type=http, Flume's counters are served at /metrics on
-Dflume.monitoring.port (41414). Only this host can reach them, unless
-Dflume.monitoring.bind gives another address than 127.0.0.1.`,
		Example: `  sluice agent -n edge -f edge.conf
  sluice agent -n a1 -c conf -f conf/flume.conf -Xmx512m -Dflume.monitoring.type=http --data-dir /var/lib/sluice`,
		DisableFlagParsing: true, // the JVM's flags must be taken out first
		RunE: func(cmd *cobra.Command, args []string) error {
			flags := cmd.Flags()
			if err := flags.Parse(slices.DeleteFunc(args, jvmFlag.MatchString)); err != nil {
				return err
			} else if help, _ := flags.GetBool("help"); help {
				return cmd.Help()
			} else if err := f.check(flags); err != nil {
				return err
			}
			return f.run()
		},
	}
	flags := cmd.Flags()
	f.add(flags)
	flags.StringArrayVarP(&f.files, "conf-file", "f", nil, "the Flume `file`")
	flags.StringVarP(&f.confDir, "conf", "c", "", "Flume's conf `folder`, which may hold Hadoop's core-site.xml and hdfs-site.xml")
	flags.BoolVar(&f.NoWatch, "no-reload-conf", false, "do not reload the file when it is saved")
	flags.BoolVarP(&f.dryRun, "dryrun", "d", false, "check the file, and do not start")
	flags.BoolVar(&f.Once, "once", false, "read what is there, deliver it, and exit")
	dataDirFlag(flags, &f.Options)
	flags.StringArrayP("classpath", "C", nil, "ignored: no Java `path` is searched")
	flags.String("plugins-path", "", "ignored: no Java `path` is searched")
	flags.StringP("poll-interval", "i", "", "ignored: a saved file is reloaded at once, not after some `seconds`")
	for name, short := range remoteFlags {
		flags.StringP(name, short, "", "")
		flags.Lookup(name).Hidden = true
	}
	return cmd
}

// remoteFlags are those for a config that is not a local file, with their short forms.
var remoteFlags = map[string]string{
	"conf-uri": "u", "zkConnString": "z", "zkBasePath": "p", "auth-provider": "a", "backup-directory": "b",
	"conf-user": "", "conf-password": "", "conf-provider": "",
}

func (f *agentCommandFlags) check(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		if _, remote := remoteFlags[flag.Name]; remote {
			err = errors.Join(err, fmt.Errorf("--%s is not supported; save the config as a file, and give it with -f", flag.Name))
		}
	})
	switch {
	case err != nil:
		return err
	case flags.NArg() > 0:
		return fmt.Errorf("unexpected argument %q; give the file with -f", flags.Arg(0))
	case len(f.files) == 0:
		return errors.New("give the Flume file with -f")
	case len(f.files) > 1:
		return errors.New("give -f once; to combine files, join them with cat, since the last value of a key wins")
	}
	return nil
}

var shellCode = regexp.MustCompile(`(?m)^\s*[^#\s]`)

// useConfDir does for Flume's conf folder what can be done without a shell or a JVM.
func useConfDir(dir string) error {
	if dir == "" {
		return nil
	}
	script := filepath.Join(dir, "flume-env.sh")
	if text, _ := os.ReadFile(script); shellCode.Match(text) { // most folders have none
		fmt.Fprintf(os.Stderr, "%s: warning: it is not run; export the variables that the agent needs, and pass its -D flags\n", script)
	}
	// The folder is first on Flume's classpath, so Hadoop's files there win.
	if _, err := os.Stat(filepath.Join(dir, "core-site.xml")); err == nil {
		return os.Setenv("HADOOP_CONF_DIR", dir)
	}
	return nil
}

func (f *agentCommandFlags) run() error {
	if err := useConfDir(f.confDir); err != nil {
		return unfinished(err)
	}
	agent, file := pipeline.Agent{Name: f.name, Properties: f.properties()}, f.files[0]
	if f.dryRun {
		_, err := warned(pipeline.LoadAgent(file, agent, pipeline.Builtin()))
		return err
	}
	return run(file, f.Options, func(ctx context.Context, o pipeline.Options) (*pipeline.Pipeline, error) {
		p, err := warned(pipeline.LoadAgent(file, agent, pipeline.Builtin()))
		if err != nil {
			return nil, err
		}
		return p, unfinished(monitor(ctx, p, agent.Properties, o))
	})
}

// monitor serves the counters until ctx ends, if the properties ask for that.
func monitor(ctx context.Context, p *pipeline.Pipeline, properties map[string]string, o pipeline.Options) error {
	const prefix = "flume.monitoring."
	if kind := properties[prefix+"type"]; kind == "" {
		return nil
	} else if !strings.EqualFold(kind, "http") && !strings.HasSuffix(kind, ".HTTPMetricsServer") {
		o.Log.Warn("no counters are reported: only -Dflume.monitoring.type=http is supported", "type", kind)
		return nil
	}
	address := net.JoinHostPort(cmp.Or(properties[prefix+"bind"], "127.0.0.1"), cmp.Or(properties[prefix+"port"], "41414"))
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("cannot serve the counters: %w", err)
	}
	message := "serving Flume's counters"
	if properties[prefix+"bind"] == "" {
		message += " to this host only; for others add -Dflume.monitoring.bind=0.0.0.0"
	}
	o.Log.Info(message, "url", "http://"+l.Addr().String()+"/metrics")
	server := &http.Server{Handler: p.FlumeCounters(), ReadTimeout: time.Minute, WriteTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() }) // the process is ending
	go func() {
		if err := server.Serve(l); ctx.Err() == nil {
			o.Log.Error("the counters are no longer served", "error", err)
		}
	}()
	return nil
}
