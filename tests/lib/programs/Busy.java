// Sleeps, waits for a lock that another thread holds, and then computes for three seconds.
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;

public class Busy {
    static final ReentrantLock ledger = new ReentrantLock();
    static long sink;

    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static void count() {
        Map<String, Integer> counts = new HashMap<>();
        for (int i = 0; i < 20000; i++) {
            counts.merge("key" + i % 5000, 1, Integer::sum);
        }
        sink += counts.size();
    }

    static void nap() throws InterruptedException {
        Thread.sleep(600);
    }

    static void post() {
        ledger.lock();
        ledger.unlock();
    }

    public static void main(String[] arguments) throws InterruptedException {
        Thread poster = new Thread(Busy::post, "poster");
        ledger.lock();
        poster.start();
        nap();
        ledger.unlock();
        for (long end = System.nanoTime() + 3_000_000_000L; System.nanoTime() < end; count()) {
            sink += fibonacci(25);
        }
    }
}
