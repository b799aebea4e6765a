#include "parallel.h"
#include "arena.h"
#include "diag.h"
#include "unit.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { THREADS = 4, TASKS = 300, INNER_TASKS = 7 };

static void count_visit(void *visits, size_t index) {
    atomic_fetch_add((atomic_uint *)visits + index, 1);
}

TEST(every_task_runs_once) {
    for (size_t count = 0; count < TASKS; count++) {
        atomic_uint *visits = NEW_ARRAY(atomic_uint, count + 1);
        parallel_for(count, count_visit, visits);
        for (size_t i = 0; i <= count; i++)
            assert_int_equal(visits[i], i < count);
    }
}

// It returns only once every thread is inside a task.
static void meet(void *arrived, size_t index) {
    (void)index;
    atomic_fetch_add((atomic_uint *)arrived, 1);
    while (atomic_load((atomic_uint *)arrived) < THREADS)
        sched_yield();
}

TEST(tasks_run_side_by_side) {
    atomic_uint arrived = 0;
    parallel_for(THREADS, meet, &arrived);
    assert_int_equal(arrived, THREADS);
}

static void record_task(void *owners, size_t index) {
    ((size_t *)owners)[index] = parallel_current_task();
}

static void run_inner_loop(void *owners, size_t index) {
    parallel_for(INNER_TASKS, record_task, (size_t *)owners + index * INNER_TASKS);
}

TEST(an_inner_loop_belongs_to_its_task) {
    size_t owners[TASKS * INNER_TASKS];
    parallel_for(TASKS, run_inner_loop, owners);
    for (size_t i = 0; i < COUNT_OF(owners); i++)
        assert_int_equal(owners[i], i / INNER_TASKS);
    assert_true(parallel_current_task() == NO_TASK);
}

static void note_index(void *unused, size_t index) {
    (void)unused;
    sched_yield();
    diag_note("task %zu;", index);
}

TEST(messages_come_in_the_order_of_the_tasks) {
    FILE *log = tmpfile();
    int saved = dup(STDERR_FILENO);
    dup2(fileno(log), STDERR_FILENO);
    parallel_for(TASKS, note_index, NULL);
    dup2(saved, STDERR_FILENO);

    rewind(log);
    char line[200];
    for (size_t i = 0; i < TASKS; i++) {
        assert_non_null(fgets(line, sizeof line, log));
        assert_non_null(strstr(line, arena_format("task %zu;", i)));
    }
    fclose(log);
}

TEST(the_last_range_is_short) {
    assert_int_equal(task_range(1, 4, 10).end, 8);
    assert_int_equal(task_range(2, 4, 10).begin, 8);
    assert_int_equal(task_range(2, 4, 10).end, 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_task_runs_once),
        cmocka_unit_test(tasks_run_side_by_side),
        cmocka_unit_test(an_inner_loop_belongs_to_its_task),
        cmocka_unit_test(messages_come_in_the_order_of_the_tasks),
        cmocka_unit_test(the_last_range_is_short),
    };
    diag_settings.program = "unit";
    parallel_set_limit(THREADS);
    parallel_start();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
