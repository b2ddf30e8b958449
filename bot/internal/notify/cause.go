package notify

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"strings"
	"syscall"
	"time"

	"github.com/wneessen/go-mail"
)

// timeout bounds one try, and with firstRetry keeps the second within 30 s of the first.
const timeout = 20 * time.Second

// cause says why a try failed in words of its own. The libraries' errors quote
// the URL or parts of it, and the URL is a secret.
func cause(err error) error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("its certificate is not trusted, or is for another name; for a private CA, set SSL_CERT_FILE")
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("its host name can't be resolved; check the URL")
	}
	if slow, ok := errors.AsType[net.Error](err); ok && slow.Timeout() {
		return fmt.Errorf("it did not answer within %s", timeout)
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return fmt.Errorf("it can't be reached (%w)", errno)
	}
	if refusal, ok := errors.AsType[*mail.SendError](err); ok {
		return fmt.Errorf("the mail server failed at %s, with code %d", refusal.Reason, refusal.ErrorCode())
	}
	if refusal, ok := errors.AsType[*textproto.Error](err); ok {
		return fmt.Errorf("the mail server refused the session with code %d; check its address, the user name and the password", refusal.Code)
	}
	// go-mail has no type for the first two.
	switch text := err.Error(); {
	case strings.Contains(text, "does not support STARTTLS"):
		return errors.New("the mail server offers no STARTTLS, and the password is not sent in the clear; use smtps://, or no password")
	case strings.Contains(text, "does not support SMTP AUTH"), errors.Is(err, mail.ErrNoSupportedAuthDiscovered):
		return errors.New("the mail server offers no way to sign in with a password; leave the user name and password out")
	case errors.Is(err, context.Canceled):
		return errors.New("the try was cut off")
	}
	return errors.New("the connection broke, or speaks another protocol; check the URL's scheme and port")
}
