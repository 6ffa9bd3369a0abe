package device

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/amdgpu/amdgpu/isa"
)

// A Device is a GPU or an emulator, with the buffers, modules and streams that have been made on it.
type Device struct {
	driver Driver
	info   Info
	life   lifetime
	// closing ends with the device, and stops what its goroutines still run.
	closing context.Context
	abort   context.CancelFunc

	mu      sync.Mutex
	streams []*Stream // never changed in place
	buffers map[*Buffer]struct{}
	modules map[*Module]struct{}
}

// New returns a device for a [Driver] of your own, such as another emulator.
func New(driver Driver) *Device {
	d := &Device{driver: driver, info: driver.Info(), buffers: map[*Buffer]struct{}{}, modules: map[*Module]struct{}{}}
	d.closing, d.abort = context.WithCancel(context.Background())
	return d
}

// Driver returns the device's driver, so that a driver of your own can wrap it.
func (d *Device) Driver() Driver { return d.driver }

// Info describes the device.
func (d *Device) Info() Info { return d.info }

// Target returns the target to build the device's kernels for.
func (d *Device) Target() isa.Target { return d.info.Target }

// Close closes the device's streams, unloads its modules and frees its buffers. The emulator drops the launches that
// are still queued, and a GPU finishes them. A second call does nothing.
func (d *Device) Close() error {
	d.abort()
	return d.life.end(func() error {
		d.mu.Lock()
		streams, modules, buffers := d.streams, slices.Collect(maps.Keys(d.modules)), slices.Collect(maps.Keys(d.buffers))
		d.mu.Unlock()
		var errs []error
		for _, s := range streams {
			if err := s.Close(); !errors.Is(err, errDropped) {
				errs = append(errs, err)
			}
		}
		for _, m := range modules {
			errs = append(errs, m.Unload())
		}
		for _, b := range buffers {
			errs = append(errs, b.Free())
		}
		return errors.Join(append(errs, d.driver.Close())...)
	})
}

// settle waits for all streams. It fails if one of them has a failure that its owner has not been told of, since the
// device's memory may then lack that launch's results.
func (d *Device) settle(ctx context.Context) (err error) {
	d.mu.Lock()
	streams := d.streams
	d.mu.Unlock()
	for _, s := range streams {
		if failure := s.drain(ctx, false); err == nil {
			err = failure
		}
	}
	return err
}

func (d *Device) locked(f func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f()
}

// A lifetime keeps something from ending while it is in use, and from being used after its end.
type lifetime struct {
	users sync.RWMutex
	ended bool
	once  sync.Once
}

// use never waits, so that one call can hold several lifetimes, or one twice.
func (l *lifetime) use() bool {
	if !l.users.TryRLock() {
		return false
	}
	if l.ended {
		l.users.RUnlock()
		return false
	}
	return true
}

func (l *lifetime) done() { l.users.RUnlock() }

// end waits for the users and calls release. A second call waits for the first, and does nothing.
func (l *lifetime) end(release func() error) (err error) {
	l.once.Do(func() {
		l.users.Lock()
		l.ended = true
		l.users.Unlock()
		err = release()
	})
	return err
}
