#include <criterion/criterion.h>

#include "providers-glue/rivals.h"

/* CPU 1 is offline, interrupt 30 comes and goes, and the timer is the busiest of all. */
static const char before[] = "           CPU0       CPU2       CPU20\n"
                             "  24:         1        100          0  IO-APIC   5-edge      ACPI:Ged\n"
                             "  30:         0          0          0  PCI-MSI   0-edge      gone\n"
                             "  45:     70000       1000          5  PCI-MSI   1-edge      eth0-rx-1  \n"
                             " LOC:         0          0          0  Local timer interrupts\n"
                             " ERR:         0\n";
static const char after[] = "           CPU0       CPU2       CPU20\n"
                            "  24:         1        150          0  IO-APIC   5-edge      ACPI:Ged\n"
                            "  31:         0     999999          0  PCI-MSI   0-edge      new\n"
                            "  45:     70000       9000          5  PCI-MSI   1-edge      eth0-rx-1  \n"
                            " LOC:    500000     500000     500000  Local timer interrupts\n"
                            " ERR:         0";

Test(rivals, the_busiest_device_of_a_cpu_is_named)
{
    char name[64] = "";
    cr_assert_eq(wf_busiest_interrupt(before, after, 0, name, sizeof name), 0);
    cr_assert_eq(wf_busiest_interrupt(before, after, 1, name, sizeof name), 0);
    cr_assert_eq(wf_busiest_interrupt(before, after, 20, name, sizeof name), 0);
    cr_assert_str_eq(name, "");
    cr_assert_eq(wf_busiest_interrupt(before, after, 2, name, sizeof name), 8000);
    cr_assert_str_eq(name, "45 (eth0-rx-1)");
}

Test(rivals, hard_and_soft_interrupts_take_a_cpus_time)
{
    const char *stat = "cpu  9 9 9 9 9 9 9 9 0 0\ncpu1 1 2 3 4 5 60 700 8 0 0\ncpu10 1 1 1 1 1 2 3 1 0 0\nintr 5\n";
    cr_assert_eq(wf_interrupt_ticks(stat, 1), 760);
    cr_assert_eq(wf_interrupt_ticks(stat, 10), 5);
    cr_assert_eq(wf_interrupt_ticks(stat, 0), 0);
}
