// Qt is not built with ThreadSanitizer, which therefore cannot see Qt hand work to a thread and the
// result back. This tells it of those two moments, through the linker's --wrap. It still judges all
// that happens between them.
#ifdef __SANITIZE_THREAD__

#include <QCoreApplication>
#include <QFutureInterface>
#include <QThreadPool>

#include <sanitizer/tsan_interface.h>

namespace {

char finishedWork;

class Task : public QRunnable {
public:
    explicit Task(QRunnable* inner) : inner_(inner) { __tsan_release(this); }

    void run() override {
        __tsan_acquire(this);
        const bool isOurs = inner_->autoDelete();
        inner_->run();
        if (isOurs) {
            delete inner_;
        }
    }

private:
    QRunnable* inner_;
};

class QueuedCalls : public QObject {
    bool eventFilter(QObject* /*target*/, QEvent* event) override {
        if (event->type() == QEvent::MetaCall) {
            __tsan_acquire(&finishedWork);
        }
        return false;
    }
};

void watchQueuedCalls() {
    auto* filter = new QueuedCalls;
    filter->setParent(qApp);
    qApp->installEventFilter(filter);
}

} // namespace

Q_COREAPP_STARTUP_FUNCTION(watchQueuedCalls)

extern "C" {

void __real__ZN11QThreadPool5startEP9QRunnablei(QThreadPool*, QRunnable*, int);
void __wrap__ZN11QThreadPool5startEP9QRunnablei(QThreadPool* pool, QRunnable* work, int priority) {
    __real__ZN11QThreadPool5startEP9QRunnablei(pool, new Task(work), priority);
}

void __real__ZN20QFutureInterfaceBase14reportFinishedEv(QFutureInterfaceBase*);
void __wrap__ZN20QFutureInterfaceBase14reportFinishedEv(QFutureInterfaceBase* future) {
    __tsan_release(&finishedWork);
    __real__ZN20QFutureInterfaceBase14reportFinishedEv(future);
}

/// The last owner of a result destroys it, on either thread.
bool __real__ZNK20QFutureInterfaceBase6derefTEv(QFutureInterfaceBase*);
bool __wrap__ZNK20QFutureInterfaceBase6derefTEv(QFutureInterfaceBase* future) {
    __tsan_release(&finishedWork);
    const bool isOwned = __real__ZNK20QFutureInterfaceBase6derefTEv(future);
    if (!isOwned) {
        __tsan_acquire(&finishedWork);
    }
    return isOwned;
}

/// The C library's functions are watched even when Qt calls them under its own, unseen, locks.
const char* __tsan_default_suppressions() {
    return "called_from_lib:libQt6Core.so.6\ncalled_from_lib:libQt6Gui.so.6\n";
}
}

#endif
