package device

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"
)

// A Stream runs launches in their order, while the caller goes on. Those of different streams may run at once.
type Stream struct {
	device *Device
	queue  Queue
	life   lifetime
	timers []*timer // those that run, under the device's lock

	launches atomic.Uint64
	failure  atomic.Pointer[error] // until Wait has returned it
	turn     chan struct{}         // held by the one who waits for the queue, so that its error reaches failure first
	finished atomic.Uint64         // the launches that are known to have ended
}

// NewStream returns a new stream.
func (d *Device) NewStream() (*Stream, error) {
	if !d.life.use() {
		return nil, errDeviceClosed
	}
	defer d.life.done()
	s := &Stream{device: d, turn: make(chan struct{}, 1)}
	if driver, ok := d.driver.(QueueDriver); ok {
		var err error
		if s.queue, err = driver.NewQueue(); err != nil {
			return nil, err
		}
	} else {
		s.queue = newWorker(d.closing)
	}
	d.locked(func() { d.streams = append(slices.Clip(d.streams), s) })
	return s, nil
}

// Launch checks a launch as [Module.Launch] does, and queues it. It copies the arguments, and blocks only while the
// queue is full. If the kernel fails as it runs, [Stream.Wait] returns the error. Until Wait is called, the stream
// drops its later launches, and the device's copies and launches fail with the same error.
func (s *Stream) Launch(m *Module, kernel string, l Launch, args ...any) error {
	if !s.life.use() {
		return errStreamClosed
	}
	defer s.life.done()
	if m != nil && m.device != s.device {
		return fmt.Errorf("%w: the module is another device's", ErrLaunch)
	}
	c, err := m.prepare(kernel, l, args)
	if err != nil {
		return err
	}
	defer c.release()
	if err := s.pendingFailure(); err != nil {
		return err
	}
	defer s.launches.Add(1)
	return s.queue.Enqueue(m.program, &c.Dispatch)
}

func (s *Stream) pendingFailure() error {
	if failure := s.failure.Load(); failure != nil {
		return fmt.Errorf("an earlier launch on a stream has failed: %w", *failure)
	}
	return nil
}

// Wait returns when all of the stream's launches have ended, with the first failure since the last Wait. If ctx ends
// first, it returns ctx.Err(), and the kernels keep running.
func (s *Stream) Wait(ctx context.Context) error {
	if !s.life.use() {
		return errStreamClosed
	}
	defer s.life.done()
	return s.drain(ctx, true)
}

// drain waits for the launches so far. Only the stream's owner takes its failure away.
func (s *Stream) drain(ctx context.Context, isOwner bool) error {
	if launches := s.launches.Load(); s.finished.Load() < launches {
		select {
		case s.turn <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		defer func() { <-s.turn }()
		if s.finished.Load() < launches {
			err := s.queue.Wait(ctx)
			if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
				return err
			} else if err != nil {
				s.failure.CompareAndSwap(nil, &err)
			}
			s.finished.Store(launches)
		}
	}
	if !isOwner {
		return s.pendingFailure()
	}
	if failure := s.failure.Swap(nil); failure != nil {
		return *failure
	}
	return nil
}

// Time calls queue, which launches kernels on the stream, and then waits as [Stream.Wait] does. It returns the time
// from the start of the first kernel to the end of the last, including any gaps. On a GPU that is measured by the
// GPU's clock, and in the emulator it is the time that the emulation took.
func (s *Stream) Time(ctx context.Context, queue func() error) (time.Duration, error) {
	if queue == nil {
		return 0, errors.New("the function to time is nil")
	}
	stop, err := s.startTimer()
	if err != nil {
		return 0, err
	}
	queueErr := queue() // it may close the stream, so that is not held meanwhile
	took, err := s.stopTimer(ctx, stop)
	if err := errors.Join(queueErr, err); err != nil {
		return 0, err
	}
	return took, nil
}

// A timer is what [Queue.Start] returns.
type timer func(context.Context) (time.Duration, error)

func (s *Stream) startTimer() (*timer, error) {
	if !s.life.use() {
		return nil, errStreamClosed
	}
	defer s.life.done()
	stop, err := s.queue.Start()
	if err != nil {
		return nil, err
	}
	t := (*timer)(&stop)
	s.device.locked(func() { s.timers = append(s.timers, t) })
	return t, nil
}

func (s *Stream) stopTimer(ctx context.Context, t *timer) (time.Duration, error) {
	if !s.life.use() {
		return 0, errStreamClosed
	}
	defer s.life.done()
	s.device.locked(func() { s.timers = slices.DeleteFunc(s.timers, func(other *timer) bool { return other == t }) })
	took, err := (*t)(ctx)
	if err == nil {
		err = s.drain(ctx, true)
	}
	return took, err
}

// Close waits as [Stream.Wait] does, and ends the stream. A second call does nothing.
func (s *Stream) Close() error {
	return s.life.end(func() error {
		d := s.device
		defer d.locked(func() { d.streams = slices.DeleteFunc(slices.Clone(d.streams), func(t *Stream) bool { return t == s }) })
		for _, stop := range s.timers {
			_, _ = (*stop)(context.Background()) // no one is left to take the time
		}
		return errors.Join(s.drain(context.Background(), true), s.queue.Close())
	})
}
