package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rddsql/rddsql"
	"github.com/rddsql/rddsql/internal/storage"
	"github.com/rddsql/rddsql/pgwire"
)

const passwordVariable = "RDDSQL_PASSWORD"

// server holds the flags of serve.
type server struct {
	database
	config              pgwire.Config
	status              status
	listen              string
	passwordFile        string
	certFile, keyFile   string
	drainTimeout        time.Duration
	logFormat, logLevel string
}

func serveCommand() *cobra.Command {
	var s server
	command := &cobra.Command{
		Use:     "serve",
		Short:   "Serve PostgreSQL's clients",
		Example: "  rddsql serve --table orders=data/orders.jsonl\n  psql -h 127.0.0.1 -p 5433",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return s.run(command) },
	}
	flags := command.Flags()
	flags.StringVar(&s.listen, "listen", "127.0.0.1:5433", "listen at `HOST:PORT`; beyond loopback, a password is required")
	s.register(command)
	flags.StringArrayVar(&s.options.AllowedPaths, "allow-path", nil,
		"let clients reach files under `DIR`, besides the --table paths (repeatable; default: the working directory)")
	flags.StringVar(&s.passwordFile, "password-file", "", "read the password from `FILE` (default: $"+passwordVariable+")")
	flags.StringVar(&s.certFile, "tls-cert", "", "offer TLS with the PEM certificate chain in `FILE`")
	flags.StringVar(&s.keyFile, "tls-key", "", "read the certificate's PEM key from `FILE`")
	flags.IntVar(&s.config.MaxConnections, "max-connections", pgwire.DefaultMaxConnections, "refuse sessions past `N`")
	flags.DurationVar(&s.config.AuthTimeout, "auth-timeout", pgwire.DefaultAuthTimeout, "time that a client has to authenticate")
	flags.DurationVar(&s.drainTimeout, "drain-timeout", 10*time.Second, "time that running work has to finish after SIGTERM")
	s.status.register(command)
	flags.StringVar(&s.logFormat, "log-format", "text", "write logs as `text|json`")
	flags.StringVar(&s.logLevel, "log-level", "info", "log from `debug|info|warn|error` up")
	return command
}

func (s *server) run(command *cobra.Command) error {
	if err := s.configure(command.ErrOrStderr()); err != nil {
		return err
	}
	ctx, stop := untilSignal(command.Context())
	defer stop()
	// Resolving comes first and listening last: a bad address fails before a long set-up,
	// and an open port means that the server is ready.
	address, err := net.ResolveTCPAddr("tcp", s.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	if err := s.config.Check(address); err != nil {
		return fmt.Errorf("%w: give one with --password-file or in %s", err, passwordVariable)
	}
	if err := s.status.configure(s.config); err != nil {
		return err
	}
	return s.with(ctx, command, func(db *rddsql.DB) error { return s.serve(ctx, db, address) })
}

func (s *server) configure(logs io.Writer) (err error) {
	if s.config.MaxConnections < 1 || s.config.AuthTimeout <= 0 {
		return errors.New("--max-connections and --auth-timeout must be positive")
	}
	if s.options.AllowedPaths == nil {
		s.options.AllowedPaths = []string{"."}
	}
	for _, table := range s.tables {
		s.options.AllowedPaths = append(s.options.AllowedPaths, table.location)
	}
	if s.config.Logger, err = newLogger(logs, s.logFormat, s.logLevel); err != nil {
		return err
	}
	if s.config.Password, err = readPassword(s.passwordFile); err != nil {
		return err
	}
	if (s.certFile == "") != (s.keyFile == "") {
		return errors.New("--tls-cert and --tls-key go together")
	}
	if s.certFile != "" {
		certificate, err := tls.LoadX509KeyPair(s.certFile, s.keyFile)
		if err != nil {
			return fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		s.config.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	}
	return nil
}

func newLogger(w io.Writer, format, levelName string) (*slog.Logger, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(levelName)); err != nil {
		return nil, fmt.Errorf("unknown --log-level %q: choose from debug, info, warn, error", levelName)
	}
	switch options := (&slog.HandlerOptions{Level: level}); format {
	case "text":
		return slog.New(slog.NewTextHandler(w, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(w, options)), nil
	}
	return nil, fmt.Errorf("unknown --log-format %q: choose from text, json", format)
}

func readPassword(file string) (string, error) {
	if file == "" {
		return os.Getenv(passwordVariable), nil
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	password := strings.TrimRight(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n")
	if password == "" {
		return "", fmt.Errorf("%s holds no password", file)
	}
	return password, nil
}

func (s *server) serve(ctx context.Context, db *rddsql.DB, address *net.TCPAddr) error {
	wire, err := pgwire.NewServer(db, s.config)
	if err != nil {
		return err
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return err
	}
	stopStatus, err := s.status.start(ctx, db, s.config)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	defer stopStatus()
	log := s.config.Logger
	log.Info("listening", "address", listener.Addr().String(), "authentication", s.config.Password != "", "tls", s.config.TLS != nil)
	s.warnOfExposure(ctx)
	stopped := make(chan error, 1)
	go func() { stopped <- wire.Serve(listener) }()
	select {
	case err = <-stopped:
	case <-ctx.Done():
	}
	s.status.draining.Store(true)
	log.Info("draining")
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.drainTimeout)
	defer cancel()
	if wire.Shutdown(draining) != nil {
		log.Warn("canceled work that outlasted the drain timeout")
	}
	log.Info("stopped")
	return err
}

// warnOfExposure names the server's secrets that its clients could read as tables.
func (s *server) warnOfExposure(ctx context.Context) {
	reach, err := storage.NewConfined(s.options.AllowedPaths)
	if err != nil {
		return // the database would not have opened
	}
	defer reach.Close()
	for _, path := range []string{s.passwordFile, s.keyFile} {
		if absolute, err := storage.Absolute(path); path != "" && err == nil {
			if _, err := reach.List(ctx, absolute, nil); err == nil {
				s.config.Logger.Warn("clients can read a secret, as it is under an allowed path", "file", absolute)
			}
		}
	}
}
