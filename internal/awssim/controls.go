package awssim

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"
)

// spotNotice is the time from a spot warning until the instance ends.
const spotNotice = 2 * time.Minute

// Update changes the account.
func (s *Server) Update(change func(*Account)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.account)
}

// Instances returns copies of those that have not begun to shut down.
func (s *Server) Instances() []Instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	running := []Instance{}
	for _, i := range s.instances {
		if i.Ended.IsZero() {
			running = append(running, *i)
			running[len(running)-1].Tags = maps.Clone(i.Tags)
		}
	}
	return running
}

// Census counts what the account holds and has been asked.
type Census struct {
	Launched, Templates, Profiles, Messages, Throttled int
	Calls                                              map[string]int
}

// Census takes one.
func (s *Server) Census() Census {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Census{len(s.instances), len(s.templates), len(s.profiles), len(s.queue), s.throttled, maps.Clone(s.calls)}
}

// After has hook run each time that an action has succeeded, before its answer is sent. If it returns false, the answer is lost.
func (s *Server) After(action string, hook func() (answer bool)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hooks[action] = hook
}

// Retag changes an instance's tags, as another tool might.
func (s *Server) Retag(id string, change func(tags map[string]string)) error {
	return s.withInstance(id, func(i *Instance) error { change(i.Tags); return nil })
}

// Afflict has something befall an instance: spot-interruption, rebalance, termination, impairment or retirement.
func (s *Server) Afflict(id, what string) error {
	return s.withInstance(id, func(i *Instance) error {
		switch what {
		case "spot-interruption":
			i.reclaimed = time.Now().Add(spotNotice)
			s.notify("EC2 Spot Instance Interruption Warning", map[string]string{"instance-id": id, "instance-action": "terminate"})
		case "rebalance":
			s.notify("EC2 Instance Rebalance Recommendation", map[string]string{"instance-id": id})
		case "termination":
			s.end(i)
		case "impairment":
			i.impaired = time.Now().Add(-5 * time.Minute)
		case "retirement":
			i.retiring = true
		default:
			return fmt.Errorf("%q is none of spot-interruption, rebalance, termination, impairment and retirement", what)
		}
		return nil
	})
}

func (s *Server) withInstance(id string, do func(*Instance) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.instances, func(i *Instance) bool { return i.ID == id })
	if i < 0 {
		return fmt.Errorf("there is no instance %q", id)
	}
	return do(s.instances[i])
}

// addControls lets a person do with curl what a test does with the methods above.
func (s *Server) addControls(mux *http.ServeMux) {
	answer := func(w http.ResponseWriter, err error) {
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	}
	mux.HandleFunc("GET /sim/instances", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		answer(w, encoder.Encode(s.Instances()))
	})
	mux.HandleFunc("POST /sim/instances/{id}/{what}", func(w http.ResponseWriter, r *http.Request) {
		answer(w, s.Afflict(r.PathValue("id"), r.PathValue("what")))
	})
	mux.HandleFunc("PUT /sim/account", func(w http.ResponseWriter, r *http.Request) {
		account, err := ReadAccount(r.Body)
		s.Update(func(a *Account) {
			if err == nil && account.Cluster != a.Cluster {
				err = fmt.Errorf("cluster: it must stay %s", a.Cluster)
			} else if err == nil {
				*a = account
			}
		})
		answer(w, err)
	})
}
