#pragma once

#include <QObject>
#include <QtConcurrentRun>

#include <optional>

namespace wg::ui {

/// Runs one piece of work at a time off the GUI thread. The result of work that was replaced or
/// cancelled is dropped, so the work must own all that it reads.
class Background : public QObject {
public:
    using Failure = std::function<void(const QString&)>;

    template <class Work, class Done>
    void run(Work work, Done done, Failure failed = {}) {
        using Outcome = std::pair<std::optional<decltype(work())>, QString>;
        busy_ = true;
        QtConcurrent::run([work = std::move(work)]() -> Outcome {
            try {
                return {work(), {}};
            } catch (const std::exception& error) {
                return {std::nullopt, error.what()};
            }
        })
            .then(this, [this, generation = ++generation_, done = std::move(done),
                         failed = std::move(failed)](Outcome outcome) {
                if (generation != generation_) {
                    return;
                }
                busy_ = false;
                if (outcome.first) {
                    done(std::move(*outcome.first));
                } else if (failed) {
                    failed(outcome.second);
                } else {
                    qWarning("%s", qUtf8Printable(outcome.second));
                }
            });
    }

    void cancel() {
        ++generation_;
        busy_ = false;
    }

    bool isBusy() const { return busy_; }

private:
    unsigned generation_ = 0;
    bool busy_ = false;
};

} // namespace wg::ui
