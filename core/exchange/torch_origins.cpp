#include "core/exchange/torch_origins.h"

#include "core/base/text.h"
#include "core/exchange/chrome_categories.h"
#include "core/exchange/chrome_fields.h"
#include "core/exchange/torch_frames.h"

#include <ranges>

namespace wg::chrome {
namespace {

// These bound its memory, at some hundreds of MiB.
constexpr std::size_t mostTorchSpans = 4'000'000, mostTorchTextBytes = 64 << 20;
constexpr std::size_t longestTorchName = 1024;

/// Calls `visit(span, outer)` for spans that are in order, with the innermost that is open at its
/// start, or null.
template <class Span, class Visit>
void forEachNested(std::vector<Span>& spans, Visit visit) {
    std::vector<const Span*> open;
    for (Span& span : spans) {
        while (!open.empty() && open.back()->time.end <= span.time.start) {
            open.pop_back();
        }
        visit(span, open.empty() ? nullptr : open.back());
        if (span.kind != Span::Call) {
            open.push_back(&span);
        }
    }
}

} // namespace

bool TorchOrigins::isFull() const {
    return count_ >= mostTorchSpans || textBytes_ >= mostTorchTextBytes;
}

HostFrameId TorchOrigins::frameOf(std::string_view name) {
    const std::size_t known = writer_.catalogue().frames.size();
    const HostFrameId id = writer_.ownedFrame(parseTorchFrame(firstBytes(name, longestTorchName)));
    if (id == known) {
        textBytes_ += name.size() + sizeof(HostFrame);
    }
    return id;
}

/// Its frames are innermost first, with semicolons between them.
HostStackId TorchOrigins::stackOfOperator(std::string_view callStack) {
    const std::size_t known = writer_.catalogue().stacks.size();
    const auto names = split(callStack, ';');
    HostStackId stack = 0;
    for (const std::string_view name : names | std::views::reverse) {
        if (!name.empty()) {
            stack = writer_.stack(frameOf(name), stack);
        }
    }
    count_ += writer_.catalogue().stacks.size() - known;
    return stack;
}

void TorchOrigins::describeOperator(std::string_view name, const JsonRecord& args, Span& span) {
    HostOperator called{.name = std::string(firstBytes(name, longestTorchName)),
                        .shapes =
                            std::string(firstBytes(args.text("Input Dims"), longestTorchName))};
    const auto [index, isNew] = operatorIndices_.try_emplace(called, operators_.size());
    if (isNew) {
        textBytes_ += called.name.size() + called.shapes.size() + sizeof called;
        operators_.push_back(std::move(called));
    }
    span.kind = Span::Operator;
    span.what = index->second;
    span.sequence = args.number<std::int64_t>("Sequence number", 0, -1);
    span.isBackward = args.number("Fwd thread id") != 0;
    span.origin.stack = stackOfOperator(args.text("Call stack"));
}

void TorchOrigins::add(const TraceBuilder::Item& item, const JsonRecord& args) {
    if (isFull() || item.start <= -longestSession || item.end < item.start) {
        return;
    }
    Span span{.time = {item.start, item.end}};
    if (isCall(item.kind)) {
        span.kind = Span::Call;
        span.what = item.correlation;
    } else if (item.domain == operatorsRow) {
        describeOperator(item.name, args, span);
    } else if (item.domain == pythonRow) {
        span.what = frameOf(item.name);
    } else {
        return;
    }
    threads_[item.place].push_back(span);
    ++count_;
}

void TorchOrigins::addFlow(const JsonRecord& event) {
    const std::string_view category = event.text("cat");
    if (isFull() || (category != "fwdbwd" && category != "forward_backward")) {
        return;
    }
    Flow& flow = flows_[event.number("id")];
    auto& end = event.text("ph") == "s" ? flow.forward : flow.backward;
    end.emplace(threadOf(event), timeOf(event, "ts"));
    ++count_;
}

void TorchOrigins::finish(const TraceBuilder::Layout& layout) {
    for (auto& [place, spans] : threads_) {
        std::ranges::stable_sort(spans, [](const Span& a, const Span& b) {
            return std::tie(a.time.start, b.time.end, a.kind) <
                   std::tie(b.time.start, a.time.end, b.kind);
        });
        findStacksAndOperators(spans);
    }
    joinBySequence();
    joinByFlows();
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::string> names;
    for (const Track& track : layout.trace.tracks) {
        if (track.device < 0) {
            names[{track.process, track.lane}] = track.name;
        }
    }
    for (auto& [place, spans] : threads_) {
        const auto process = layout.processes.find(place.process);
        if (process == layout.processes.end()) {
            continue;
        }
        addCalls(spans, process->second);
        addSamples(spans,
                   {.process = process->second,
                    .pid = layout.trace.processes[process->second].pid,
                    .number = place.lane,
                    .name = names[{process->second, place.lane}]},
                   layout.zero);
    }
}

void TorchOrigins::findStacksAndOperators(std::vector<Span>& spans) {
    forEachNested(spans, [&](Span& span, const Span* outer) {
        const HostOrigin around = outer ? outer->origin : HostOrigin{};
        if (span.origin.stack == 0) {
            span.origin.stack = around.stack;
        }
        span.origin.called = around.called;
        if (span.kind == Span::Function) {
            span.origin.stack = writer_.stack(span.what, around.stack);
        } else if (span.kind == Span::Operator) {
            HostOperator called = operators_[span.what];
            called.caller = around.called;
            const std::size_t known = writer_.catalogue().operators.size();
            if (textBytes_ < 2 * mostTorchTextBytes) {
                span.origin.called = writer_.hostOperator(called);
            }
            if (span.origin.called == known) {
                textBytes_ += called.name.size() + called.shapes.size();
            }
        }
    });
}

/// Each thread numbers its own forward operators, and the file does not say which thread a backward
/// one means. So a number that several threads have used is left to the flows.
void TorchOrigins::joinBySequence() {
    struct Forward {
        std::uint32_t thread;
        HostStackId stack;
        bool isAmbiguous = false;
    };
    std::map<std::pair<std::int64_t, std::int64_t>, Forward> forwards; // by process and sequence
    for (const auto& [place, spans] : threads_) {
        for (const Span& span : spans) {
            if (span.sequence < 0 || span.isBackward || span.origin.stack == 0) {
                continue;
            }
            Forward& forward =
                forwards.try_emplace({place.process, span.sequence}, place.lane, 0).first->second;
            forward.isAmbiguous = forward.isAmbiguous || forward.thread != place.lane;
            forward.stack = span.origin.stack;
        }
    }
    for (auto& [place, spans] : threads_) {
        for (Span& span : spans | std::views::filter(&Span::isBackward)) {
            const auto forward = forwards.find({place.process, span.sequence});
            if (forward != forwards.end() && !forward->second.isAmbiguous) {
                span.origin.forward = forward->second.stack;
            }
        }
    }
}

TorchOrigins::Span* TorchOrigins::operatorAt(const std::pair<Place, Nanoseconds>& start) {
    const auto thread = threads_.find(start.first);
    if (thread == threads_.end()) {
        return nullptr;
    }
    auto starting = std::ranges::equal_range(thread->second, start.second, {},
                                             [](const Span& span) { return span.time.start; });
    constexpr std::ptrdiff_t mostAtOnce = 64;
    for (Span& span : starting | std::views::take(mostAtOnce)) {
        if (span.kind == Span::Operator) {
            return &span;
        }
    }
    return nullptr;
}

void TorchOrigins::joinByFlows() {
    for (const auto& [id, flow] : flows_) {
        const Span* const forward = flow.forward ? operatorAt(*flow.forward) : nullptr;
        Span* const backward = flow.backward ? operatorAt(*flow.backward) : nullptr;
        if (forward && backward) {
            backward->origin.forward = forward->origin.stack;
        }
    }
}

void TorchOrigins::addCalls(std::vector<Span>& spans, std::uint32_t process) {
    forEachNested(spans, [&](Span& span, const Span* outer) {
        if (outer && span.origin.forward == 0) {
            span.origin.forward = outer->origin.forward;
        }
        if (span.kind == Span::Call) {
            writer_.addCall(process, span.what, span.origin);
        }
    });
}

/// Each stretch goes to the innermost function. The file does not say when a thread slept.
void TorchOrigins::addSamples(const std::vector<Span>& spans, HostThread thread, Nanoseconds zero) {
    auto functions =
        spans | std::views::filter([](const Span& span) { return span.kind == Span::Function; });
    if (functions.empty()) {
        return;
    }
    const HostThreadId id = writer_.addThread(std::move(thread));
    std::vector<const Span*> open;
    Nanoseconds reached = functions.front().time.start;
    const auto advanceTo = [&](Nanoseconds time) {
        while (!open.empty() && reached < time) {
            const Nanoseconds end = std::min(time, open.back()->time.end);
            if (end > reached) {
                writer_.addSample(id, {.time = {reached - zero, end - zero},
                                       .stack = open.back()->origin.stack,
                                       .isRunning = true});
                reached = end;
            }
            if (end == open.back()->time.end) {
                open.pop_back();
            }
        }
        reached = time;
    };
    for (const Span& function : functions) {
        advanceTo(function.time.start);
        open.push_back(&function);
    }
    advanceTo(INT64_MAX);
}

} // namespace wg::chrome
